// Computes families of powers on whichever engine runs it. The operands are the same everywhere.
import { isPortablePower } from '../../testkit/check/exact-powers.ts';

const COUNT = 20_000;
const EDGES = [0, -0, 1, -1, Infinity, -Infinity, Number.NaN, 5e-324, Number.MAX_VALUE, 0.5, -2, 3, 2.5];

let seed = 1;
function float() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

function twoTo(exponent) {
  let product = 1;
  for (let left = Math.abs(exponent); left > 0; left--) product *= exponent > 0 ? 2 : 0.5;
  return product;
}

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);
const pairs = (bases, exponents) => bases.flatMap((base) => exponents.map((exponent) => [base, exponent]));
const floats = range(1, COUNT).map(() => (float() + float() / 2147483647) * 100);
const wide = floats.map((value, at) => (at % 2 ? value : -value) * twoTo((at % 2090) - 1074));
const isWhole = ([base, exponent]) => BigInt(Math.abs(base)) ** BigInt(exponent) <= Number.MAX_SAFE_INTEGER;

/** Each has its operands, and may have a function that names the exponent, since compilers treat that apart. */
const FAMILIES = {
  'x ** 2': [pairs([...floats, ...wide], [2]), (x) => x ** 2],
  'x ** 0.5': [pairs([...floats, ...wide, ...EDGES], [0.5]), (x) => x ** 0.5],
  'x ** 1': [pairs([...wide, ...EDGES], [1]), (x) => x ** 1],
  'x ** 0': [pairs([...wide, ...EDGES], [0]), (x) => x ** 0],
  '2 ** whole': [pairs([2], range(-1100, 1100)), (_, n) => 2 ** n],
  'a power of two ** whole': [
    pairs(
      [...range(-12, 12), -1022, -537, -100, 100, 1022].flatMap((twos) => [twoTo(twos), -twoTo(twos)]),
      [...range(-1100, 1100), 2 ** 31, 2 ** 53, -(2 ** 53)],
    ),
  ],
  'whole ** whole, below 2 ** 53': [pairs(range(-3000, 3000), range(3, 34)).filter(isWhole)],
  'zero, one, infinity and NaN': [
    [
      ...pairs([0, -0, 1, Infinity, -Infinity, Number.NaN], EDGES),
      ...pairs(EDGES, [Infinity, -Infinity, Number.NaN]),
    ],
  ],
  'negative ** fraction': [pairs([-1, -2.5, -8], floats)],
  'x ** 3': [pairs(floats, [3]), (x) => x ** 3],
  'x ** -2': [pairs(floats, [-2]), (x) => x ** -2],
  'x ** 1.5': [pairs(floats, [1.5]), (x) => x ** 1.5],
  '2 ** fraction': [pairs([2], floats), (_, n) => 2 ** n],
  '10 ** whole': [pairs([10], range(-308, 308)), (_, n) => 10 ** n],
  'whole ** whole, above 2 ** 53': [pairs(range(3, 300), range(3, 60)).filter((pair) => !isWhole(pair))],
};

function hashOf(values) {
  const canonical = Float64Array.from(values, (value) => (Number.isNaN(value) ? 42.42 : value));
  return new Int32Array(canonical.buffer).reduce(
    (hash, word) => Math.imul((hash >>> 7) ^ (hash << 25) ^ word, 16777619),
    0,
  );
}

/** For each family: whether the check lets all of it pass, and the hashes of its results, computed in several ways. */
export function run() {
  const rows = Object.entries(FAMILIES).map(([name, [operands, named]]) => {
    const ways = [(x, y) => x ** y, Math.pow, ...(named ? [named] : [])];
    // Repeated until the engine has compiled the code.
    const rounds = range(0, Math.ceil((10 * COUNT) / operands.length));
    const hashes = ways.flatMap((way) => rounds.map(() => hashOf(operands.map(([x, y]) => way(x, y)))));
    return [
      name,
      { passes: operands.every(([x, y]) => isPortablePower(x, y)), hashes: [...new Set(hashes)] },
    ];
  });
  return JSON.stringify(Object.fromEntries(rows));
}
