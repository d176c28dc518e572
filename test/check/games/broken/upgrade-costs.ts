// Fails as host-math: /uses \*\* .* while it loads/
import { defineGame } from 'lockstep-rts';

const COSTS = Array.from({ length: 20 }, (_, level) => Math.ceil(10 * 1.15 ** level)); // !

export default defineGame({
  name: 'upgrades',
  version: '1',
  commands: { upgrade: {} },
  init: () => ({ level: 0, spent: 0 }),
  step(state, { commands }) {
    for (const _ of commands) if (state.level < COSTS.length) state.spent += COSTS[state.level++];
  },
});
