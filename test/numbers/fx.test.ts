import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fx } from '../../sim/numbers/fx.ts';

// Every magnitude is as likely as the next, so that most products and quotients fit.
const fixed = fc.tuple(fc.integer(), fc.nat(31)).map(([value, shift]) => value >> shift);
const holds = (count, predicate) =>
  fc.assert(fc.property(...Array(count).fill(fixed), predicate), { seed: 1, numRuns: 20_000 });
const exact = (actual, reference) =>
  BigInt.asIntN(32, reference) !== reference || Object.is(actual, Number(reference));

test('mul, div and lerp equal a BigInt reference wherever the result fits', () => {
  holds(2, (a, b) => exact(fx.mul(a, b), (BigInt(a) * BigInt(b)) / 65536n));
  holds(2, (a, b) => b === 0 || exact(fx.div(a, b), (BigInt(a) * 65536n) / BigInt(b)));
  holds(3, (a, b, t) => exact(fx.lerp(a, b, t), BigInt(a) + (BigInt(b - a) * BigInt(t)) / 65536n));
});

test('sqrt is the largest value whose square is not too large', () => {
  const isRoot = (value) => {
    const root = BigInt(fx.sqrt(value));
    return root * root <= BigInt(value) * 65536n && BigInt(value) * 65536n < (root + 1n) ** 2n;
  };
  holds(1, (value) => isRoot(value & fx.MAX));
  for (let root = 1; root < 46340; root++) expect(isRoot(root * root - 1) && isRoot(root * root)).toBe(true);
});

test('sin and cos of every angle are within 0.6 of a 65,536th, and symmetric', () => {
  let worst = 0;
  for (let angle = -65536; angle <= 65536; angle++) {
    const radians = (angle * Math.PI) / 32768;
    worst = Math.max(worst, Math.abs(fx.sin(angle) - Math.sin(radians) * 65536));
    worst = Math.max(worst, Math.abs(fx.cos(angle) - Math.cos(radians) * 65536));
    if (fx.sin(-angle) !== -fx.sin(angle) || fx.cos(-angle) !== fx.cos(angle)) throw new Error(`at ${angle}`);
  }
  expect(worst).toBeLessThan(0.6);
  expect([0, 16384, 32768, 49152].map(fx.sin)).toEqual([0, fx.ONE, 0, -fx.ONE]);
});

test('atan2 is within 0.7 of an angle unit', () => {
  holds(2, (y, x) => Math.abs(fx.atan2(y, x) - (Math.atan2(y, x) * 32768) / Math.PI) < 0.7);
  expect([fx.atan2(0, 0), fx.atan2(5, 5), fx.atan2(-1, fx.MAX), fx.atan2(0, -1)]).toEqual([
    0, 8192, 0, 32768,
  ]);
});

test('lengths do not overflow inside, and stop at the largest value', () => {
  holds(
    4,
    (a, b, c, d) => Math.abs(fx.distance(a, b, c, d) - Math.min(fx.MAX, Math.hypot(c - a, d - b))) <= 1,
  );
  expect(fx.length(fx.from(18_000), fx.from(-24_000))).toBe(fx.from(30_000));
  expect(fx.distance(fx.MIN, 0, fx.MAX, 0)).toBe(fx.MAX);
});

test('normalise fills the object it is given', () => {
  const out = { x: 1, y: 1 };
  expect(fx.normalise(out, 0, 0)).toBe(out);
  expect(out).toEqual({ x: 0, y: 0 });
  expect(fx.normalise(out, -3, 4, fx.from(10))).toEqual({ x: fx.from(-6), y: fx.from(8) });
  holds(2, (x, y) => (x | y) === 0 || Math.abs(Math.hypot(fx.normalise(out, x, y).x, out.y) - fx.ONE) < 2);
});

test('mirrored inputs give mirrored results', () => {
  holds(2, (a, b) => fx.mul(fx.neg(a >> 1), b) === fx.neg(fx.mul(a >> 1, b)));
  holds(1, (a) => fx.round(fx.neg(a)) === fx.neg(fx.round(a)) && fx.floor(fx.neg(a)) === fx.neg(fx.ceil(a)));
  expect([fx.from(0.1), fx.from(-0.1), fx.from(-1e-9)]).toEqual([6553, -6553, 0]);
});

test('the small operations', () => {
  const [low, high] = [fx.from(-2.5), fx.from(1.25)];
  const results = [
    fx.floor(low),
    fx.ceil(low),
    fx.round(low),
    fx.abs(low),
    fx.add(low, high),
    fx.sub(low, high),
  ];
  expect(results.map(fx.toNumber)).toEqual([-3, -2, -3, 2.5, -1.25, -3.75]);
  expect([fx.min(low, high), fx.max(low, high), fx.toInt(low)]).toEqual([low, high, -2]);
  expect([fx.MIN, 0, fx.MAX].map((value) => fx.clamp(value, low, high))).toEqual([low, 0, high]);
});

test('what has no answer throws', () => {
  expect(() => fx.div(fx.ONE, fx.ZERO)).toThrow('division by zero');
  expect(() => fx.sqrt(fx.from(-4))).toThrow('not -4');
  for (const value of [32768, -32768.5, NaN, Infinity, undefined]) {
    expect(() => fx.from(value)).toThrow(`not ${value}`);
  }
  expect(fx.from(-32768)).toBe(fx.MIN);
});
