import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { createRandom } from '../../sim/numbers/random.ts';

const draws = (count, draw) => Array.from({ length: count }, draw);

test("it is seedrandom's alea, and like seeds give unlike streams", () => {
  expect(draws(5, createRandom(11).float)).toEqual(draws(5, seedrandom.alea('11')));
  expect(createRandom('11').float()).not.toBe(createRandom('111').float());
});

test('a loaded generator continues where the saved one was', () => {
  const [first, second] = [createRandom(1), createRandom(2)];
  draws(7, first.float);
  second.load(first.save());
  expect(draws(20, second.float)).toEqual(draws(20, first.float));
});

test('a damaged generator is refused, and one forged to repeat itself does not hang', () => {
  const random = createRandom(1);
  for (const saved of [[], [NaN, 0, 0, 1], [0, 1, 0, 1], [0, 0, 0, -1]]) {
    expect(() => random.load(saved)).toThrow('damaged');
  }
  const top = 1 - 2 ** -32;
  random.load([top, top, top, 2091638]);
  expect(random.int(1, 3)).toBe(1);
});

test('int includes both ends and has no bias, even over most of 32 bits', () => {
  const { int } = createRandom(1);
  expect(new Set(draws(200, () => int(-2, 2)))).toEqual(new Set([-2, -1, 0, 1, 2]));
  // Scaling a 32-bit draw to this range would give multiples of three half the time.
  const thirds = draws(9000, () => int(0, 3 * 2 ** 30 - 1)).filter((value) => value % 3 === 0);
  expect(Math.abs(thirds.length - 3000)).toBeLessThan(200);
  expect(draws(20, () => int(0, Number.MAX_SAFE_INTEGER)).some((value) => value > 2 ** 52)).toBe(true);
});

test('fixed, chance, pick and shuffle', () => {
  const random = createRandom(1);
  expect(new Set(draws(99, () => random.fixed(-1, 2)))).toEqual(new Set([-1, 0, 1]));
  expect(Math.abs(draws(4000, () => random.chance(0.25)).filter(Boolean).length - 1000)).toBeLessThan(100);
  expect(new Set(draws(99, () => random.pick('abc'))).size).toBe(3);
  expect(new Set(draws(300, () => random.shuffle([1, 2, 3]).join())).size).toBe(6);
});

test('misuse is named', () => {
  const random = createRandom(1);
  expect(() => random.int(3, 2)).toThrow('not 3 and 2');
  expect(() => random.int(0, 1.5)).toThrow('not 0 and 1.5');
  expect(() => random.int(5)).toThrow('not 5 and undefined');
  expect(() => random.pick([])).toThrow('at least one');
});
