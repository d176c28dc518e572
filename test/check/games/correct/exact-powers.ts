// Every engine gives these powers the same bits.
import easings from 'easings';
import { defineGame, field } from 'lockstep-rts';

const MODULUS = 2 ** 31 - 1;
const { pow } = Math;

export default defineGame({
  name: 'powers',
  version: '1',
  commands: { push: { x: field.int(-99, 99), bits: field.int(-40, 40) } },
  init: () => ({ sum: 0, big: 1n }),
  step(state, { commands }) {
    for (const { x, bits } of commands) {
      state.sum += ((x / 7) ** 2 + pow(x / 3, 2)) ** 0.5 + 2 ** bits + x ** 3 + easings.square(x / 100);
      state.sum %= MODULUS;
      state.big = (state.big + BigInt(x)) ** 3n % 1_000_003n;
    }
  },
});
