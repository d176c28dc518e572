import fc from 'fast-check';
import { Table } from '../../sim/state/table.ts';

export class Unit {
  static built = 0;
  hp = 1;
  constructor() {
    Unit.built++;
  }
  alive() {
    return this.hp > 0;
  }
}

const text = fc.oneof(
  fc.constantFrom('a', 'b', '__proto__', 'constructor', '0', '7', ''),
  fc.array(fc.nat(0xffff), { maxLength: 4 }).map((units) => String.fromCharCode(...units)),
);
const float = fc.double({ noNaN: true });
const primitive = fc.oneof(
  fc.constantFrom(undefined, null, true, false, 0, -0, 191, 192, -1, 2 ** 31, -(2 ** 31), 1 / 0, -1 / 0),
  fc.integer(),
  float,
  fc.bigInt(),
  text,
);
const KINDS = ['array', 'sparse', 'object', 'bare', 'unit', 'map', 'set', 'bytes', 'floats', 'table'];
const item = fc.oneof(
  primitive.map((value) => ({ value })),
  fc.nat(7).map((node) => ({ node })),
);

/** A recipe for a graph of up to eight objects, so that equal but separate graphs can be built. */
export const recipe = fc.array(
  fc.record({
    kind: fc.constantFrom(...KINDS),
    entries: fc.array(fc.tuple(text, item, item), { maxLength: 5 }),
    numbers: fc.array(float, { maxLength: 6 }),
  }),
  { minLength: 1, maxLength: 8 },
);

function shell({ kind, numbers }) {
  if (kind === 'bytes') return Int16Array.from(numbers);
  if (kind === 'floats') return Float64Array.from(numbers);
  if (kind === 'table') {
    const table = new Table({ a: 'float64', b: 'uint8' });
    for (const a of numbers) if (a >= 0 || !table.remove(table.ids[0])) table.add({ a, b: 3 });
    return table;
  }
  const makers = { object: Object, unit: Unit, map: Map, set: Set, array: Array, sparse: Array };
  return kind === 'bare' ? Object.create(null) : new makers[kind]();
}

export function build(nodes) {
  const objects = nodes.map(shell);
  const resolve = (each) => ('node' in each ? objects[each.node % objects.length] : each.value);
  nodes.forEach(({ kind, entries }, index) => {
    const object = objects[index];
    for (const [name, key, each] of entries) {
      const value = resolve(each);
      if (kind === 'array') object.push(value);
      else if (kind === 'sparse') object[object.length + 1] = value;
      else if (kind === 'map') object.set(resolve(key), value);
      else if (kind === 'set') object.add(value);
      else if (['object', 'bare', 'unit'].includes(kind)) {
        Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
      }
    }
  });
  return objects;
}
