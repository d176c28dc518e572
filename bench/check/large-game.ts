import { defineGame, field } from 'lockstep-rts';

const CELLS = 1024 * 1024;

/** Its state is 4 MiB. */
export default defineGame({
  name: 'terrain',
  version: '1',
  commands: { raise: { cell: field.int(0, CELLS - 1) } },
  init: () => ({ heights: new Int32Array(CELLS) }),
  step({ heights }, { commands }) {
    for (const { cell } of commands) heights[cell]++;
  },
});
