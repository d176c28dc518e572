// Fails as random: /Math\.random/
import 'lockstep-rts/patch-globals';
import { defineGame } from 'lockstep-rts';

const DECK = [1, 2, 3, 4, 5, 6];
for (let last = DECK.length - 1; last > 0; last--) {
  const other = Math.floor(Math.random() * (last + 1)); // !
  [DECK[last], DECK[other]] = [DECK[other], DECK[last]];
}

export default defineGame({
  name: 'patched-shuffled-deck',
  version: '1',
  commands: { draw: {} },
  patchGlobals: true,
  init: () => ({ drawn: 0, card: 0 }),
  step(state, { commands }) {
    for (const _ of commands) state.card = DECK[state.drawn++ % DECK.length];
  },
});
