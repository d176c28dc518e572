// Each comparator describes one order, however oddly.
import { defineGame, field } from 'lockstep-rts';

function byRank(a, b) {
  if (a.rank < b.rank) return -1;
  if (a.rank > b.rank) return 1;
}

export default defineGame({
  name: 'ties',
  version: '1',
  commands: { enlist: { rank: field.int(0, 3) } },
  init: () => ({ queue: [], ranks: [] }),
  step(state, { commands, turn }) {
    for (const { rank } of commands) state.queue.push({ rank, turn, range: rank > 1 ? Infinity : rank });
    state.queue = state.queue
      .slice(-30)
      .sort(byRank)
      .sort((a, b) => a.range - b.range);
    // Equal numbers cannot be told apart, so their order does not matter.
    state.ranks = state.queue.map(({ rank }) => rank).sort((a, b) => (a > b ? 1 : -1));
  },
});
