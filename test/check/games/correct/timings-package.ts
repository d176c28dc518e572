// The package times its search, and the game leaves the timing alone.
import { defineGame, field } from 'lockstep-rts';
import { largestFactor } from 'timed-search';

export default defineGame({
  name: 'puzzle',
  version: '1',
  commands: { solve: { n: field.int(4, 99) } },
  init: () => ({ score: 0 }),
  step(state, { commands }) {
    for (const { n } of commands) state.score += largestFactor(n).factor;
  },
});
