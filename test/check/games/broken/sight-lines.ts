// Fails as module-state: /hits/
import { defineGame, field } from 'lockstep-rts';

const sight = new Map();
function canSee(walls, from, to) {
  const key = `${from}-${to}`;
  if (!sight.has(key)) sight.set(key, !walls.some((at) => from < at && at < to));
  return sight.get(key);
}

export default defineGame({
  name: 'sight-lines',
  version: '1',
  commands: { build: { at: field.int(0, 15) }, shoot: { from: field.int(0, 3), to: field.int(4, 7) } },
  init: () => ({ walls: [], hits: 0 }),
  step(state, { commands }) {
    for (const command of commands) {
      if (command.type === 'build') state.walls = [...state.walls.slice(-1), command.at];
      else if (canSee(state.walls, command.from, command.to)) state.hits++;
    }
  },
});
