// A module as the command line takes it. With a large enough `price`, buying overflows.
import { defineGame, field, fx } from 'lockstep-rts';

export const options = { price: 1 };
export const invariant = (state) => state.spent >= 0;

export default defineGame({
  name: 'greedy',
  version: '1',
  commands: { buy: { count: field.int(0, 100) } },
  init: () => ({ spent: fx.ZERO }),
  step(state, { commands, setup }) {
    for (const { count } of commands) state.spent = fx.mul(fx.from(count), fx.from(setup.options.price));
  },
});
