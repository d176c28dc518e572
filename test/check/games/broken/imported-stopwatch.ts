// Fails as clock: /hrtime/
import { hrtime } from 'node:process';
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'imported-stopwatch',
  version: '1',
  commands: { plan: {} },
  init: () => ({ planned: 0, waiting: 0 }),
  step(state, { commands }) {
    state.waiting += commands.length;
    const [began] = hrtime(); // !
    for (; state.waiting > 0 && hrtime()[0] - began < 2; state.waiting--) state.planned++;
  },
});
