// Fails as module-state: /freshly loaded copy/
import { defineGame } from 'lockstep-rts';

let spawn: number | undefined;

export default defineGame({
  name: 'landing',
  version: '1',
  commands: { land: {} },
  init: ({ random }) => ({ beaches: [random.int(0, 99), random.int(0, 99)], last: -1 }),
  step(state, { commands }) {
    if (commands.length === 0) return;
    spawn ??= Math.min(...state.beaches);
    state.last = spawn;
  },
});
