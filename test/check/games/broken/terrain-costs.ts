// Fails as module-state: /played other matches first/
import { defineGame, field } from 'lockstep-rts';

export const options = { terrain: [1, 1, 2, 5, 3, 1, 4, 2] };

const costs: number[] = [];

function costTo(cell: number, terrain: number[]): number {
  costs[cell] ??= terrain.slice(0, cell + 1).reduce((sum, each) => sum + each);
  return costs[cell];
}

export default defineGame({
  name: 'caravan',
  version: '1',
  commands: { travel: { cell: field.int(0, 7) } },
  options: (given) => ({ terrain: given.terrain }),
  init: () => ({ spent: 0 }),
  step(state, { commands, setup }) {
    for (const { cell } of commands) state.spent += costTo(cell, setup.options.terrain);
  },
});
