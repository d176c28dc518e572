// What looks like state but could not be restored as it was.
import type { StateClass } from '../game.ts';
import type { TypedArray } from './format.ts';

const OPAQUE_CLASSES = [Array, Map, Set, WeakMap, WeakSet, Date, RegExp, Promise, ArrayBuffer, DataView];

/** Why the instances of a listed class cannot be state, if they cannot. */
export function classFault(listed: StateClass): string | undefined {
  for (let each = listed; typeof each === 'function'; each = Object.getPrototypeOf(each)) {
    if ('BYTES_PER_ELEMENT' in each || OPAQUE_CLASSES.some((opaque) => opaque === each)) {
      return 'is or extends a built-in class; keep plain data in its fields instead';
    }
    if (/\bthis\??\.#/.test(Function.prototype.toString.call(each))) {
      return 'has #private members, which cannot be saved; make them ordinary';
    }
  }
  return undefined;
}

/** What to do instead, for the built-in objects that people most often try. */
export function builtInFault(object: object): string | undefined {
  if (object instanceof Date) return 'cannot be state; keep a turn number instead';
  return object instanceof Promise ? 'cannot be state; init and step cannot be async' : undefined;
}

/** One of `views` that shares bytes with another, or with one of `fixed`. */
export function findOverlap(
  views: readonly TypedArray[],
  fixed: readonly TypedArray[],
): TypedArray | undefined {
  const byBuffer = new Map<ArrayBufferLike, [view: TypedArray, isFixed: boolean][]>();
  for (const group of [fixed, views]) {
    for (const view of group) {
      if (view.length === 0) continue;
      const sharers = byBuffer.get(view.buffer) ?? [];
      sharers.push([view, group === fixed]);
      byBuffer.set(view.buffer, sharers);
    }
  }
  for (const sharers of byBuffer.values()) {
    sharers.sort(([a], [b]) => a.byteOffset - b.byteOffset);
    let last: TypedArray | undefined;
    let fixedEnd = 0;
    for (const [view, isFixed] of sharers) {
      if (last && view.byteOffset < last.byteOffset + last.byteLength) return last;
      if (isFixed) fixedEnd = Math.max(fixedEnd, view.byteOffset + view.byteLength);
      else if (view.byteOffset < fixedEnd) return view;
      else last = view;
    }
  }
  return undefined;
}
