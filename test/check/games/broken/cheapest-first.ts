// Fails as module-state: /spent/
import { defineGame, field } from 'lockstep-rts';

const SHOP = [
  { name: 'sword', price: 30 },
  { name: 'bread', price: 2 },
  { name: 'horse', price: 90 },
];
const cheapest = () => SHOP.sort((a, b) => a.price - b.price)[0];

export default defineGame({
  name: 'cheapest-first',
  version: '1',
  commands: { buy: { item: field.int(0, 2) }, haggle: {} },
  init: () => ({ spent: 0 }),
  step(state, { commands }) {
    for (const command of commands)
      state.spent += (command.type === 'buy' ? SHOP[command.item] : cheapest()).price;
  },
});
