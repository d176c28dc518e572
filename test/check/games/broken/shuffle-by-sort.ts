// Fails as comparator: /random\.shuffle|must change nothing/
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'cards',
  version: '1',
  commands: { shuffle: {} },
  init: () => ({ deck: [1, 2, 3, 4, 5, 6, 7, 8] }),
  step({ deck }, { commands, random }) {
    if (commands.length > 0) deck.sort(() => random.float() - 0.5); // !
  },
});
