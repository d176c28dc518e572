// The memo outlives a match, but its key holds all that the value depends on.
import { defineGame, field } from 'lockstep-rts';

const known = new Map<string, number>();

function ringSum(cell: number, size: number, seats: number): number {
  const key = `${cell} ${size} ${seats}`;
  if (!known.has(key)) known.set(key, ((cell + 1) % size) + ((cell + size - 1) % size) + seats);
  return known.get(key);
}

export default defineGame({
  name: 'rings',
  version: '1',
  commands: { visit: { cell: field.int(0, 63) } },
  options: (given) => ({ size: given?.size ?? 8 }),
  init: () => ({ sum: 0 }),
  step(state, { commands, setup }) {
    for (const { cell } of commands) state.sum += ringSum(cell, setup.options.size, setup.players.length);
  },
});
