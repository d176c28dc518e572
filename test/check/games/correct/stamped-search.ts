// The search's marks and its pool of nodes outlive the match, but no search reads what an earlier one left.
import { defineGame, field } from 'lockstep-rts';

const seenIn = new Uint32Array(32);
const pool = [];
let search = 0;

function stepsBetween(from, to) {
  search++;
  const open = [Object.assign(pool.pop() ?? {}, { at: from, steps: 0 })];
  for (const { at, steps } of open) {
    if (at === to) {
      pool.push(...open);
      return steps;
    }
    for (const next of [(at + 1) % 32, (at * 3) % 32]) {
      if (seenIn[next] === search) continue;
      seenIn[next] = search;
      open.push(Object.assign(pool.pop() ?? {}, { at: next, steps: steps + 1 }));
    }
  }
}

export default defineGame({
  name: 'stamped-search',
  version: '1',
  commands: { go: { to: field.int(0, 31) } },
  init: () => ({ at: 0, walked: 0 }),
  step(state, { commands }) {
    for (const { to } of commands) {
      state.walked += stepsBetween(state.at, to);
      state.at = to;
    }
  },
});
