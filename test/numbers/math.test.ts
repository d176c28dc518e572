import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropInMath } from '../../sim/numbers/drop-in-math.ts';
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

const view = new DataView(new ArrayBuffer(8));
/** The place of a double among all doubles, so that a difference counts units in the last place. */
function rankOf(x) {
  view.setFloat64(0, Math.abs(x));
  return x < 0 ? -view.getBigInt64(0) : view.getBigInt64(0);
}
function ulpsBetween(ours, hosts) {
  if (Number.isNaN(ours) || Number.isNaN(hosts)) return Object.is(ours, hosts) ? 0 : Infinity;
  return Math.abs(Number(rankOf(ours) - rankOf(hosts)));
}
const everySize = fc.noBias(fc.double());
const wholeRange = fc.oneof(everySize, any, between(-1.1, 1.1), between(-30, 30), between(-750, 750));

test.each('log2 log10 log1p expm1 cbrt sinh cosh tanh asinh acosh atanh'.split(' '))(
  '%s is within 4 units in the last place of the host',
  (name) => {
    const agrees = (x) => ulpsBetween(math[name](x), Math[name](x)) <= 4;
    const examples = [
      [Number.MAX_VALUE],
      [Number.MIN_VALUE],
      [710.475],
      [-710.475],
      [709.78],
      [1 + 2 ** -52],
    ];
    fc.assert(fc.property(wholeRange, agrees), { seed: 1, numRuns: 20_000, examples });
  },
);

test('hypot takes any number of parts', () => {
  const agrees = (parts, scale) => {
    const scaled = parts.map((part) => part * scale);
    return ulpsBetween(math.hypot(...scaled), Math.hypot(...scaled)) <= 4;
  };
  const parts = fc.array(between(-1, 1), { maxLength: 200, size: 'max' });
  fc.assert(fc.property(parts, any, agrees), { seed: 1, numRuns: 2000 });
  expect([math.hypot(), math.hypot(-3), math.hypot(1, 1, 1, 1), math.hypot(NaN, 0, 0, Infinity)]).toEqual([
    0,
    3,
    2,
    Infinity,
  ]);
});

test('powers of two, powers of ten and cubes have exact logarithms and roots', () => {
  for (let n = -1074, power = Number.MIN_VALUE; n <= 1023; n++, power *= 2) expect(math.log2(power)).toBe(n);
  for (let n = -308; n <= 308; n++) expect(math.log10(Number(`1e${n}`))).toBe(n);
  for (let n = 1; n <= 14; n++) expect(Math.floor(math.log10(Number('9'.repeat(n))))).toBe(n - 1);
  const inexact = [];
  for (let n = 1; n <= 208_063; n++) {
    for (const root of [n, -n / 1024]) if (math.cbrt(root * root * root) !== root) inexact.push(root);
  }
  expect(inexact).toEqual([]);
});

test('the drop-in functions give every zero, infinity and NaN that Math gives, with its sign', () => {
  const sizes = [0, Number.MIN_VALUE, 0.5, 1, 2, 3, 1025, 2049, 1e300, Number.MAX_VALUE, Infinity, NaN];
  const special = sizes.flatMap((size) => [size, -size]);
  for (const [name, ours] of Object.entries(dropInMath)) {
    for (const a of special) {
      for (const b of special) {
        const hosts = Math[name](a, b);
        const agrees = hosts === 0 ? Object.is : close;
        expect(agrees(ours(a, b), hosts), `${name}(${a}, ${b}) is ${ours(a, b)}, not ${hosts}`).toBe(true);
      }
    }
  }
});

test.each(['sin', 'cos', 'tan'])('the drop-in %s is accurate for huge angles', (name) => {
  const huge = fc.oneof(everySize, between(-1e13, 1e13)).filter((x) => Math.abs(x) > 1e6);
  const agrees = (x) => ulpsBetween(dropInMath[name](x), Math[name](x)) <= 16;
  // The double that is nearest to a multiple of a right angle.
  const examples = [[6381956970095103 * 2 ** 797]];
  fc.assert(fc.property(huge, agrees), { seed: 1, numRuns: 5000, examples });
});

test('the drop-in pow reaches the smallest doubles', () => {
  for (let n = 1074, power = Number.MIN_VALUE; n > 1000; n--, power *= 2) {
    expect([dropInMath.pow(2, -n), dropInMath.pow(0.5, n)]).toEqual([power, power]);
  }
  expect(dropInMath.pow(-10, -321)).toBe(-1e-321);
});

test('the drop-in pow of a fraction is whole where the true result is', () => {
  for (let root = 2; root < 1000; root++) {
    const cube = root * root * root;
    expect([dropInMath.pow(root * root, 1.5), dropInMath.pow(cube, 1 / 3)]).toEqual([cube, root]);
  }
});

test('in ordinary ranges the drop-in functions give the bits of math', () => {
  const same = (a, b) =>
    Object.keys(math).every((name) => Object.is(dropInMath[name](a, b), math[name](a, b)));
  const ordinary = fc.integer({ min: -8000, max: 8000 }).map((step) => step / 100);
  fc.assert(fc.property(ordinary, ordinary, same), { seed: 1, numRuns: 2000 });
});
