import { field } from 'lockstep-rts';

/**
 * A game whose state tells the judge what happened to it.
 * - `log` is a digest of every entry so far, so two states with the same `log` ran the same turns.
 * - `taint` is 0 until the simulation corrupts the state, and then the number of that corruption.
 *   With `isTaintHidden` the digest leaves it out, so that only a hash of the whole state covers it.
 * - Each program numbers its commands, and `misplaced` counts those that were not the next.
 */
export const numbers = (turnMs: number | undefined, isTaintHidden: boolean) => ({
  name: 'numbers',
  version: '1',
  turnMs,
  commands: { count: { program: field.int(0, 63), n: field.int(0, 4095) }, finish: {} },
  init: () => ({ log: 0, taint: 0, last: [] as number[], misplaced: 0 }),
  digest: ({ log, taint, last, misplaced }) => [log, isTaintHidden ? 0 : taint, last, misplaced],
  step(state, { commands, joined, left, end }) {
    const mix = (value) => {
      state.log = (Math.imul(state.log, 31) + value + 1) | 0;
    };
    mix(0);
    for (const seat of joined) mix(1 + seat);
    for (const { player } of left) mix(9 + player);
    for (const command of commands) {
      if (command.type === 'finish') {
        mix(17);
        end();
        continue;
      }
      mix(18 + command.program);
      while (state.last.length <= command.program) state.last.push(0);
      if (command.n !== state.last[command.program] + 1) state.misplaced++;
      state.last[command.program] = command.n;
    }
  },
});
