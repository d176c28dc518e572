// The comparator sorts too, remembers its scores, and throws for what is not in the list.
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'sorted-hands',
  version: '1',
  commands: {},
  init: () => ({ hands: [[1, 5, 2], [9, 3, 3], undefined, [4, 4, 8], [2, 5, 1]] }),
  step({ hands }, { random }) {
    const scores = new Map();
    const scoreOf = (hand) => {
      if (!scores.has(hand)) scores.set(hand, BigInt(hand.toSorted((a, b) => b - a).join('')));
      return scores.get(hand);
    };
    hands[0][random.int(0, 2)] = random.int(1, 9);
    hands.sort((a, b) => Number(scoreOf(b) - scoreOf(a)));
  },
});
