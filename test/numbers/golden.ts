// Results are format: a stored replay depends on every one of these bits. This file uses nothing of Node,
// so that test/system/engines.test.ts can run it on other engines.
import { commandCodec } from '../../sim/commands/codec.ts';
import { field } from '../../sim/commands/field.ts';
import { dropInMath } from '../../sim/numbers/drop-in-math.ts';
import { fx } from '../../sim/numbers/fx.ts';
import { math } from '../../sim/numbers/math.ts';
import { createRandom } from '../../sim/numbers/random.ts';

/** FNV-1a over the bytes of 4,096 results, whose inputs come from a plain congruential generator. */
function digest(result) {
  let state = 1;
  const int32 = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state >> ((state >>> 8) & 15);
  };
  const view = new DataView(new ArrayBuffer(8));
  let hash = 0x811c9dc5;
  for (let index = 0; index < 4096; index++) {
    for (const value of [result(int32(), int32(), int32())].flat()) {
      view.setFloat64(0, value);
      for (let byte = 0; byte < 8; byte++) hash = Math.imul(hash ^ view.getUint8(byte), 0x01000193);
    }
  }
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** A positive double of any size, put together from bits. */
function anySize(high, low) {
  const view = new DataView(new ArrayBuffer(8));
  view.setUint32(0, (Math.imul(high, 0x9e3779b1) >>> 0) % 0x7ff00000);
  view.setInt32(4, low);
  return view.getFloat64(0);
}

/** `patched` is `Math` itself where the globals are patched. */
export function computeVectors(patched = dropInMath) {
  const random = createRandom('golden');
  const codec = commandCodec({
    stop: {},
    move: { units: field.ids(), x: field.fixed(), n: field.int(0, 99) },
  });
  const unit = (a) => a / 0x80000000;
  const results = {
    'fx.from': (a) => fx.from(a / 99991),
    'fx.mul': (a, b) => fx.mul(a, b),
    'fx.div': (a, b) => fx.div(a, b || 1),
    'fx.sqrt': (a) => fx.sqrt(a & fx.MAX),
    'fx.lerp': (a, b, c) => fx.lerp(a, b, c >> 12),
    'fx.round': (a) => [fx.floor(a), fx.ceil(a), fx.round(a), fx.toInt(a)],
    'fx.sin': (a) => [fx.sin(a), fx.cos(a)],
    'fx.atan2': (a, b) => fx.atan2(a, b),
    'fx.distance': (a, b, c) => [fx.length(a, b), fx.distance(a, b, c, a)],
    'fx.normalise': (a, b) => Object.values(fx.normalise({ x: 0, y: 0 }, a, b)),
    'math.sin': (a) => [math.sin(a / 999), math.cos(a / 999), math.tan(a / 999)],
    'math.atan2': (a, b) => [math.atan2(a, b), math.atan(a / 1e6), math.asin(unit(a)), math.acos(unit(a))],
    'math.hypot': (a, b) => math.hypot(a / 7, b / 7),
    'math.exp': (a) => math.exp(unit(a) * 700),
    'math.log': (a) => math.log(Math.abs(a) / 1e5),
    'math.pow': (a, b) => [math.pow(Math.abs(a) / 1e5, unit(b) * 30), math.pow(a / 1e5, b % 9)],
    'math.log2': (a, b) => [math.log2(anySize(a, b)), math.log2(Math.abs(a) / 1e5)],
    'math.log10': (a, b) => [anySize(a, b), Math.abs(a) / 1e5, Number(`1e${b % 324}`)].map(math.log10),
    'math.log1p': (a, b) => [math.log1p(anySize(a, b)), math.log1p(unit(a))],
    'math.expm1': (a) => [math.expm1(unit(a) * 720), math.expm1(unit(a) * 2)],
    'math.cbrt': (a, b) => [math.cbrt(anySize(a, b)), math.cbrt(a)],
    'math.sinh': (a) =>
      [unit(a) * 3, unit(a) * 711].flatMap((x) => [math.sinh(x), math.cosh(x), math.tanh(x)]),
    'math.asinh': (a, b) => [
      ...[anySize(a, b), Math.abs(a) / 1e5].flatMap((x) => [math.asinh(-x), math.acosh(1 + x)]),
      math.atanh(unit(a)),
    ],
    'math.hypot of many': (a, b, c) => [
      math.hypot(a / 7, b / 7, c / 7),
      math.hypot(a / 7, b / 7, c / 7, a / 3, b / 3),
      math.hypot(anySize(a, b), anySize(a, c), 0, 0),
    ],
    'patched Math': (a, b) => [
      ...[anySize(a, b), a / 9].flatMap((x) => [patched.sin(x), patched.cos(x), patched.tan(x)]),
      patched.pow(2 + unit(a) / 99, -1020 - (b & 63)),
    ],
    'random.float': () => [random.float(), Number(random.chance(0.3))],
    'random.int': (a) => [random.int(0, Math.abs(a)), random.int(-1e12, 1e12), random.fixed()],
    'random.shuffle': () => [random.pick([1, 2, 3]), ...random.shuffle([1, 2, 3, 4, 5])],
    commands: (a, b, c) => [...codec.encode({ type: 'move', units: [a >>> 0, b >>> 9, 7], x: c, n: a & 63 })],
  };
  return Object.fromEntries(Object.entries(results).map(([name, result]) => [name, digest(result)]));
}

/** What `computeVectors` gave under Node 20 when each function was added. Never update these. */
export const GOLDEN = {
  'fx.from': '53355b6e',
  'fx.mul': '57d6758e',
  'fx.div': 'cfb9127c',
  'fx.sqrt': '0e338e52',
  'fx.lerp': '2403febb',
  'fx.round': '71c3bc74',
  'fx.sin': 'd55b8ed5',
  'fx.atan2': '70dd540b',
  'fx.distance': 'ef7870de',
  'fx.normalise': 'ce9330aa',
  'math.sin': 'eff5d410',
  'math.atan2': 'ac8d4a46',
  'math.hypot': '3c759074',
  'math.exp': '6034483f',
  'math.log': 'd16f1455',
  'math.pow': '35620499',
  'math.log2': '65a1c1f9',
  'math.log10': '0b61f049',
  'math.log1p': '2c8af41d',
  'math.expm1': '9249b338',
  'math.cbrt': 'ab9ec015',
  'math.sinh': 'f9641f0f',
  'math.asinh': '28b55b06',
  'math.hypot of many': '8f0ea6af',
  'patched Math': 'cd5543f9',
  'random.float': 'e41d38c0',
  'random.int': 'c4728c27',
  'random.shuffle': '8dd0960d',
  commands: '5e8df4c5',
};
