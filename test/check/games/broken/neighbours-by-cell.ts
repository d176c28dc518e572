// Fails as module-state: /freshly loaded copy/
import { defineGame, field } from 'lockstep-rts';

const known = new Map<number, number[]>();

function neighbours(cell: number, size: number): number[] {
  if (!known.has(cell))
    known.set(
      cell,
      [cell + 1, cell + size].map((each) => each % (size * size)),
    );
  return known.get(cell);
}

export default defineGame({
  name: 'wildfire',
  version: '1',
  commands: { ignite: { cell: field.int(0, 63) } },
  options: (given) => ({ size: given?.size ?? 8 }),
  init: ({ options }) => ({ heat: new Int32Array(options.size * options.size) }),
  step({ heat }, { commands, setup }) {
    for (const { cell } of commands) for (const each of neighbours(cell, setup.options.size)) heat[each]++;
  },
});
