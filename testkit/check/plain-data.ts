// A state without snapshots may hold anything, and two correct playings may differ inside a library's objects,
// in a timing or an address. The game's own data must still agree, whether or not the digest covers it.
import { isObject, tableParts } from '../../sim/state/walk.ts';
import type { World } from '../../sim/world.ts';

const LEFT_OUT = '(not compared)';

const fieldsOf = (object: object): [string, unknown][] =>
  Object.entries(Object.getOwnPropertyDescriptors(object)).map(([key, { value }]) => [key, value]);

/** Libraries that use no classes give themselves away by objects that hold functions, or hold themselves. */
function isPlain(object: object, listed: ReadonlySet<unknown>): boolean {
  const prototype = Object.getPrototypeOf(object);
  if (listed.has(prototype)) return true;
  if (prototype !== Object.prototype && prototype !== null) return false;
  return !fieldsOf(object).some(([, value]) => value === object || typeof value === 'function');
}

/** A copy of a world's state that can be encoded, with a placeholder for all that is not plain data. */
export function plainDataOf({ state, game, libraries }: World): unknown {
  const listed = new Set(Object.values(game.classes ?? {}).map((each) => each.prototype));
  const copies = new Map<object, object>();

  function copyOf(value: unknown): unknown {
    if (typeof value === 'function' || typeof value === 'symbol') return LEFT_OUT;
    if (!isObject(value)) return Number.isNaN(value) ? 'NaN' : value;
    const constant = libraries.constants?.names.get(value);
    if (constant !== undefined) return `the constant ${constant}`;
    if (tableParts(value)) return value;
    if (value instanceof Float32Array || value instanceof Float64Array) return value.map((item) => item || 0);
    if (ArrayBuffer.isView(value))
      return value instanceof DataView ? LEFT_OUT : Int8Array.prototype.slice.call(value);
    const isList = Array.isArray(value) || value instanceof Set || value instanceof Map;
    if (!copies.has(value)) {
      if (!isList && value !== state && !isPlain(value, listed)) return LEFT_OUT;
      copies.set(value, isList ? [] : {});
    }
    return copies.get(value);
  }

  const root = copyOf(state);
  for (const [original, copy] of copies) {
    if (Array.isArray(copy)) for (const item of original as Iterable<unknown>) copy.push(copyOf(item));
    else for (const [key, value] of fieldsOf(original)) Reflect.set(copy, key, copyOf(value));
  }
  return root;
}
