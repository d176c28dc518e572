import fc from 'fast-check';
import { expect, test } from 'vitest';
import { math } from '../../sim/numbers/math.ts';

// fc.double favours tiny magnitudes, so an even spread is mixed in.
const between = (min, max) =>
  fc.oneof(
    fc.double({ min, max, noNaN: true }),
    fc.noBias(fc.nat(2 ** 31 - 1)).map((step) => min + (step / 2 ** 31) * (max - min)),
  );
const any = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), between(-3, 3));
const close = (ours, hosts) =>
  Object.is(ours, hosts) ||
  (Number.isFinite(hosts) && Math.abs(ours - hosts) <= 1e-12 * Math.max(1, Math.abs(hosts)));

test.each([
  ['sin', [between(-1e6, 1e6)]],
  ['cos', [between(-1e6, 1e6)]],
  ['tan', [between(-1000, 1000)]],
  ['asin', [between(-1, 1)]],
  ['acos', [between(-1, 1)]],
  ['atan', [any]],
  ['atan2', [any, any]],
  ['hypot', [any, any, any]],
  ['exp', [between(-800, 800)]],
  ['log', [any]],
  ['pow', [between(0, 1000), between(-100, 100)]],
  ['pow', [between(-3, 3), fc.integer({ min: -1100, max: 1100 })]],
])('%s is within 1e-12 of the host', (name, inputs) => {
  const agrees = (...values) => close(math[name](...values), Math[name](...values));
  fc.assert(fc.property(...inputs, agrees), { seed: 1, numRuns: 10_000 });
});

test('zeros, infinities and NaN give what Math gives', () => {
  const special = [0, -0, 1, -1, 0.5, -0.5, 2, -3, Infinity, -Infinity, NaN];
  for (const [name, ours] of Object.entries(math)) {
    for (const a of special) {
      for (const b of special) {
        if (name === 'hypot' && Number.isNaN(a * b)) continue;
        expect(close(ours(a, b), Math[name](a, b)), `${name}(${a}, ${b}) is ${ours(a, b)}`).toBe(true);
      }
    }
  }
});

test('round cases are exact, and a huge angle still has a sine', () => {
  expect([math.pow(10, 3), math.pow(2, -2), math.pow(49, 0.5), math.hypot(3, 4)]).toEqual([1000, 0.25, 7, 5]);
  expect([math.exp(0), math.log(1), math.cos(0), math.sin(Math.PI / 2)]).toEqual([1, 0, 1, 1]);
  expect(Math.abs(math.sin(1e300))).toBeLessThanOrEqual(1);
});
