// The package picks its pivots at random, which never changes its answer.
import { defineGame, field } from 'lockstep-rts';
import { median } from 'quick-median';

export const allow = { 'quick-median': ['random'] };

export default defineGame({
  name: 'market',
  version: '1',
  commands: { bid: { price: field.int(1, 99) } },
  init: () => ({ bids: [50], price: 50 }),
  step(state, { commands }) {
    state.bids = [...state.bids, ...commands.map(({ price }) => price)].slice(-5);
    state.price = median(state.bids);
  },
});
