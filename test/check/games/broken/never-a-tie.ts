// Fails as comparator: /contradicts itself/
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'initiative',
  version: '1',
  commands: { haste: { unit: field.int(0, 5), speed: field.int(1, 9) } },
  init: () => ({ units: [1, 2, 3, 4, 5, 6].map((speed, id) => ({ id, speed })), first: 0 }),
  step(state, { commands }) {
    for (const { unit, speed } of commands) state.units[unit].speed = speed;
    state.first = state.units.toSorted((a, b) => (a.speed > b.speed ? -1 : 1))[0].id; // !
  },
});
