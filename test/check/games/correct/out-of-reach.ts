// Infinity - Infinity is NaN, which the language counts as a tie. So the order is consistent.
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'out-of-reach',
  version: '1',
  commands: {},
  init: () => ({ mines: Array.from({ length: 30 }, (_, id) => ({ id, distance: id })) }),
  step({ mines }, { random }) {
    random.pick(mines).distance = random.chance(0.4) ? Infinity : random.int(1, 9);
    mines.sort((a, b) => a.distance - b.distance);
  },
});
