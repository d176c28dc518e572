// Fails as random: /Math\.random while it loads/
import { defineGame } from 'lockstep-rts';

const isStormy = Math.random() < 0.01; // !

export default defineGame({
  name: 'voyage',
  version: '1',
  commands: { sail: {} },
  init: () => ({ miles: 0 }),
  step(state, { commands }) {
    state.miles += commands.length * (isStormy ? 1 : 3);
  },
});
