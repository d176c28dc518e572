// What one constant holds, the paths of those parts, and whether they have changed.
import { LockstepError, messageOf } from '../errors.ts';
import { checksumOf } from '../hash.ts';
import { isObject, show } from '../state/walk.ts';

/** Hashing this much of a buffer costs about as much as comparing one value. */
const BYTES_A_VALUE = 256;

export interface Contents {
  /** Absent for a list, whose values go by their place. */
  readonly keys?: readonly unknown[];
  readonly values: readonly unknown[];
}

/** An object or function, with its contents as first seen. */
export interface Constant extends Contents {
  readonly object: object;
  readonly name: string;
}

export const hasIdentity = (value: unknown): value is object =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

function bytesIn(object: object): Uint8Array | undefined {
  if (!ArrayBuffer.isView(object) && !(object instanceof ArrayBuffer)) return undefined;
  // A buffer that has been transferred to a worker is empty, and a view of it cannot be made.
  if (object.byteLength === 0) return new Uint8Array(0);
  return object instanceof ArrayBuffer
    ? new Uint8Array(object)
    : new Uint8Array(object.buffer, object.byteOffset, object.byteLength);
}

/** One value that stands for all of a built-in object that has no fields. */
function summaryOf(object: object): unknown {
  const bytes = bytesIn(object);
  if (bytes) return checksumOf(bytes);
  if (object instanceof Date) return object.getTime();
  return object instanceof RegExp ? String(object) : undefined;
}

function fieldsOf(object: object): Contents {
  // Sorted, since bundlers order a module's exports differently.
  let keys = Object.keys(object).sort();
  // Of a class's static fields only objects count. Some compilers make its methods enumerable and some do not,
  // and a static number is usually an id counter, which belongs to `moduleState`.
  if (typeof object === 'function') keys = keys.filter((key) => isObject(Reflect.get(object, key)));
  return { keys, values: keys.map((key) => Reflect.get(object, key)) };
}

export function contentsOf(object: object, name: string): Contents {
  if (Array.isArray(object) || object instanceof Set) return { values: [...object] };
  if (object instanceof Map) return { keys: [...object.keys()], values: [...object.values()] };
  const summary = summaryOf(object);
  if (summary !== undefined) return { values: [summary] };
  try {
    return fieldsOf(object);
  } catch (cause) {
    const message = `a getter of ${name ? `the constant ${name}` : 'constants'} threw: ${messageOf(cause)}`;
    throw new LockstepError('bad-game', message, { cause });
  }
}

/** The path of a value. Snapshots store it, so it is format. */
export function nameAt({ object, name, keys }: Constant, at: number): string {
  const key = keys ? keys[at] : at;
  if (hasIdentity(key)) return `${name}.values()[${at}]`;
  const literal = typeof key === 'string' ? JSON.stringify(key) : String(key);
  if (object instanceof Map) return `${name}.get(${literal})`;
  if (typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key)) return name ? `${name}.${key}` : key;
  return `${name}[${literal}]`;
}

/** The work of looking at a constant for a write, in values. */
export function costOf({ object, values }: Constant): number {
  return 1 + Math.ceil((bytesIn(object)?.length ?? values.length * BYTES_A_VALUE) / BYTES_A_VALUE);
}

/** Whether an array still has its length, and its items from `from` up to `to`. */
export function isSliceIntact({ object, values }: Constant, from: number, to: number): boolean {
  const array = object as readonly unknown[];
  for (let at = from; at < to; at++) if (!Object.is(array[at], values[at])) return false;
  return array.length === values.length;
}

/** Throws `constant-written`, with the path, if a constant's contents have changed. */
export function assertUnwritten(before: Constant): void {
  const now = { ...before, ...contentsOf(before.object, before.name) };
  const common = Math.min(before.values.length, now.values.length);
  const hasSameKey = (at: number): boolean => at < common && Object.is(now.keys?.[at], before.keys?.[at]);
  let at = 0;
  while (hasSameKey(at) && Object.is(now.values[at], before.values[at])) at++;
  if (at === now.values.length && at === before.values.length) return;
  let change = `${nameAt(before, at)} was removed`;
  if (summaryOf(before.object) !== undefined) change = `${before.name} changed`;
  else if (hasSameKey(at))
    change = `${nameAt(now, at)} changed from ${show(before.values[at])} to ${show(now.values[at])}`;
  else if (now.values.length > before.values.length) change = `${nameAt(now, at)} was added`;
  throw new LockstepError(
    'constant-written',
    `the constant ${change}; keep what changes in the state, or in moduleState`,
  );
}
