// Fails as module-state: /played other matches first/
import { defineGame } from 'lockstep-rts';

// Kept on the global object, so that it outlives a hot reload.
globalThis.prices ??= {};

export default defineGame({
  name: 'bazaar',
  version: '1',
  commands: { buy: {} },
  options: (given) => ({ tax: given?.tax ?? 5 }),
  init: () => ({ spent: 0 }),
  step(state, { commands, setup }) {
    globalThis.prices.wood ??= 100 + setup.options.tax;
    state.spent += commands.length * globalThis.prices.wood;
  },
});
