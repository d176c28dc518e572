// Fails as comparator: /./
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'one-without-rank',
  version: '1',
  commands: {},
  init: ({ random }) => ({
    army: Array.from({ length: 400 }, (_, id) => ({ id, rank: random.int(1, 50) })),
  }),
  step({ army }, { turn }) {
    if (turn === 40) army.splice(137, 0, { id: 400, isHero: true });
    if (turn === 41) army.sort((a, b) => b.rank - a.rank); // !
  },
});
