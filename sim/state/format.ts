// The canonical encoding of state. All of it is format; docs/replay-format.md describes it.
//
// Values are written breadth first. An array, object, map or set is only a tag where it is first met, and
// its contents follow those of everything met before it, so neither direction needs a stack.

import type { StateClass } from '../game.ts';
import type { Codecs } from '../libraries/codecs.ts';
import type { Constants } from '../libraries/constants.ts';
import type { TableParts } from './table.ts';

export const UNDEFINED = 0;
export const NULL = 1;
export const FALSE = 2;
export const TRUE = 3;
export const INT32 = 4;
export const FLOAT64 = 5;
export const STRING = 6;
export const BIGINT = 7;
export const HOLE = 8;
export const REFERENCE = 9;
export const SETUP_REFERENCE = 10;
export const ARRAY = 11;
export const OBJECT = 12;
export const BARE_OBJECT = 13;
export const INSTANCE = 14;
export const MAP = 15;
export const SET = 16;
export const TABLE_TAG = 17;
/** Followed by the codec's name. Its contents are one value, the one that the codec saved. */
export const CODEC = 18;
/** Followed by the constant's name. It has no contents. */
export const CONSTANT = 19;
/** Plus a place in `TYPED_ARRAYS`. */
export const TYPED_ARRAY = 32;
/** Plus a whole number below `SMALL_INTS`. */
export const SMALL_INT = 64;
export const SMALL_INTS = 192;

export const TYPED_ARRAYS = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as const;
export type TypedArray = (typeof TYPED_ARRAYS)[number]['prototype'];

// Writing and reading enforce the same limits, so whatever was hashed can be restored.
export const MAX_OBJECTS = 4_000_000;
/** Of one array, object, map or set. */
export const MAX_ITEMS = 16_000_000;
export const MAX_STRING_LENGTH = 16_000_000;
export const MAX_BIGINT_DIGITS = 10_000;
/** What all tables together may hold in memory, counting spare rows, which a snapshot does not carry. */
export const MAX_TABLE_BYTES = 512 * 1024 * 1024;

/** What a game's state may refer to besides plain values. */
export interface Scope {
  readonly classes: Readonly<Record<string, StateClass>>;
  /** Every object in the setup, in the order of `objectsIn`. */
  readonly setup: readonly object[];
  readonly constants?: Constants;
  readonly codecs?: Codecs;
  /** What is encoded, which decides the advice in a refusal. A digest is never restored, so its arrays may overlap. */
  readonly use: 'state' | 'digest' | 'view';
}

export function tableBytes({ arrays }: TableParts, capacity: number, slots: number): number {
  return slots * 8 + capacity * arrays.reduce((sum, array) => sum + array.BYTES_PER_ELEMENT, 4);
}

export function bytesOf(array: TypedArray, count = array.length): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, count * array.BYTES_PER_ELEMENT);
}

/** The first NaN among the first `count` elements, or -1. */
export function findNaN(array: TypedArray, count: number): number {
  if (array instanceof Float64Array || array instanceof Float32Array) {
    for (let index = 0; index < count; index++) if (Number.isNaN(array[index])) return index;
  }
  return -1;
}
