// The scratch list is empty between turns, unless `step` throws, as it does with seats that it was not made for.
import { defineGame, field } from 'lockstep-rts';

const scratch: number[] = [];

export default defineGame({
  name: 'duel',
  version: '1',
  commands: { hit: { by: field.int(1, 9) } },
  init: () => ({ sides: [{ hp: 0 }, { hp: 0 }] }),
  step({ sides }, { commands, present }) {
    scratch.push(1, ...commands.map(({ by }) => by));
    for (const seat of present) sides[seat].hp += scratch.length;
    scratch.length = 0;
  },
});
