// Fails as clock: /new Date\(\) while it loads/
import { defineGame } from 'lockstep-rts';

const bonus = 1 + new Date().getUTCDay(); // !

export default defineGame({
  name: 'harvest',
  version: '1',
  commands: { reap: {} },
  init: () => ({ grain: 0 }),
  step(state, { commands }) {
    state.grain += commands.length * bonus;
  },
});
