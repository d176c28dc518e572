// Fails as comparator: /./
import { defineGame, field } from 'lockstep-rts';

const BEATS = { pike: 'horse', horse: 'bow', bow: 'pike' };
const byAdvantage = (a, b) => Number(BEATS[b] === a) - Number(BEATS[a] === b);

export default defineGame({
  name: 'counters-first',
  version: '1',
  commands: { train: { kind: field.enum(['pike', 'horse', 'bow']) } },
  init: () => ({ line: [] }),
  step({ line }, { commands }) {
    for (const { kind } of commands) if (line.push(kind) > 6) line.shift();
    line.sort(byAdvantage); // !
  },
});
