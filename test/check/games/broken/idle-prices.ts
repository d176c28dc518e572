// Fails as host-math: /\*\*/
import { defineGame } from 'lockstep-rts';

// The powers are exact until the 34th mine, when they pass 2^53.
const priceOf = (mines) => 3 ** mines; // !

export default defineGame({
  name: 'idle-prices',
  version: '1',
  commands: {},
  init: () => ({ mines: 0, spent: 0 }),
  step(state, { turn }) {
    if (turn % 6 === 0) state.spent += priceOf(++state.mines);
  },
});
