// Fails as invariant: /returned false/
import { defineGame, field } from 'lockstep-rts';

export const invariant = async ({ gold }) => gold >= 0;

export default defineGame({
  name: 'shop',
  version: '1',
  commands: { buy: { price: field.int(1, 30) } },
  init: () => ({ gold: 100 }),
  step(state, { commands }) {
    for (const { price } of commands) if (state.gold > 0) state.gold -= price;
  },
});
