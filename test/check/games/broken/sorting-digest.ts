// Fails as digest: /scores/
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'sorting-digest',
  version: '1',
  commands: { score: { points: field.int(1, 99) } },
  init: () => ({ scores: [] }),
  step({ scores }, { commands }) {
    for (const { points } of commands) scores.push(points);
  },
  digest: ({ scores }) => scores.sort((a, b) => b - a).slice(0, 3),
});
