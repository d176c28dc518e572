import { createRandom } from '../../sim/numbers/random.ts';

const NUMBERS = [0, -0, -1, 191, 192, 0.5, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), -(2 ** 31) - 1, 2 ** 53, -1 / 0];
const TEXTS = [
  '',
  'a',
  '\x7f',
  '\x80',
  'a\u0141',
  '\ud800',
  'x'.repeat(127),
  'x'.repeat(128),
  `${'x'.repeat(126)}é`,
];
const KEYS = ['', 'x', 'y', 'hp', '0', '7', 'é', 'constructor', 'inherited'];

/** Its prototype has an enumerable key, which a for-in loop gives and a snapshot must leave out. */
export class Heir {}
Heir.prototype.inherited = 1;

/** Yields one state again and again, changed as rules change it: objects come, go, move, return and change shape. */
export function* changingState(seed, turns, setup) {
  const random = createRandom(seed);
  const pool = [...setup];
  const state = [];
  // With many keys there are over 127 shapes, whose numbers take two bytes.
  const keys = random.chance(0.5) ? KEYS : Array.from({ length: 400 }, (_, index) => `k${index}`);
  const fresh = () => {
    const make = random.pick([
      ...[() => ({}), () => ({}), () => ({}), () => Object.create(null), () => new Heir()],
      ...[() => [], () => new Map(), () => new Set(), () => new Int16Array(random.int(0, 90)).fill(-2)],
    ]);
    const object = make();
    for (let left = random.int(0, 4); left > 0; left--) write(object, leaf());
    pool.push(object);
    return object;
  };
  const leaf = () => random.pick(random.pick([NUMBERS, TEXTS, [undefined, null, true, false, -5n], pool]));
  const write = (object, value) => {
    if (object instanceof Map) object.set(leaf(), value);
    else if (object instanceof Set) object.add(value);
    else if (Array.isArray(object)) object[random.int(0, object.length + 1)] = value;
    else if (!ArrayBuffer.isView(object) && !setup.includes(object)) object[random.pick(keys)] = value;
  };
  const somewhere = () => random.int(0, state.length);
  const changes = [
    () => state.splice(somewhere(), 0, ...Array.from({ length: random.int(1, 120) }, fresh)),
    () => state.splice(somewhere(), random.int(1, 200)),
    () => state.splice(somewhere(), 0, random.pick(pool)),
    () => random.shuffle(state),
    () => write(random.pick(pool), random.chance(0.5) ? leaf() : fresh()),
    () => Reflect.deleteProperty(random.pick(pool.slice(setup.length)), random.pick(keys.slice(5))),
  ];
  state.push(fresh());
  for (let turn = 0; turn < turns; turn++) {
    for (let left = random.int(0, 5); left > 0; left--) random.pick(changes)();
    yield state;
  }
}
