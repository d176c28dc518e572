// Fails as clock: /another clock, since timed-search calls performance\.now.*patchGlobals/
import { defineGame, field } from 'lockstep-rts';
import { largestFactor } from 'timed-search';

export default defineGame({
  name: 'puzzle',
  version: '1',
  commands: { solve: { n: field.int(4, 99) } },
  init: () => ({ score: 0 }),
  step(state, { commands }) {
    for (const { n } of commands) state.score += largestFactor(n, { budgetMs: 1000 }).factor;
  },
});
