import { LockstepError } from '../errors.ts';
import type { StateClass } from '../game.ts';
import * as format from './format.ts';
import { bytesOf, findNaN, type Scope, TYPED_ARRAYS, type TypedArray } from './format.ts';
import { type Entry, Numbering, Shapes } from './memo.ts';
import { MAX_ONE_BYTE, Output } from './output.ts';
import { classFault, findOverlap, libraryRemedy, objectFault, remedyFor } from './refusals.ts';
import type { TableParts } from './table.ts';
import { keyStep, pathTo, tableParts } from './walk.ts';

/** Thrown inside the encoder, which does not track paths; `encode` then looks for the culprit. */
class Refusal {
  constructor(
    readonly culprit: unknown,
    readonly fault: string,
    readonly steps = '',
  ) {}
}

/** Writes values canonically. One encoder serves a whole match, and gets faster after the first turn. */
export class Encoder {
  private readonly out = new Output();
  private readonly numbering = new Numbering();
  private readonly shapes = new Shapes();
  private readonly classes = new Map<object, { name: string; fault: string | undefined }>();
  private readonly setup: Map<object, number>;
  private readonly setupViews: TypedArray[];
  private cache: ReadonlySet<object> | undefined;
  private readonly views: TypedArray[] = [];
  /** What the codecs returned in this encoding, by the path that an error would give it. */
  private saved: Record<string, unknown[]> = {};
  private readonly codecNames = new WeakMap<object, string>();
  private viewsChanged = false;
  private tableBytes = 0;

  /** Without a scope, it writes plain values. */
  constructor(private readonly scope?: Scope) {
    for (const [name, listed] of Object.entries(scope?.classes ?? {})) {
      this.classes.set(listed.prototype, { name, fault: classFault(listed) });
    }
    this.setup = new Map(scope?.setup.map((object, index) => [object, index]));
    this.setupViews = [...(scope?.setup ?? []), ...(scope?.constants?.names.keys() ?? [])].filter(
      ArrayBuffer.isView,
    ) as TypedArray[];
  }

  /** Names the objects that belong to the cache, which state must not refer to. */
  setCache(cache: ReadonlySet<object>): void {
    this.cache = cache;
    this.forget();
  }

  /** Makes every object new to the next encoding, which is slower for it. */
  forget(): void {
    this.numbering.forget();
  }

  /** The bytes are lent until the next call. Paths in an error start from the keys of `named`. */
  encode(root: unknown, named: object): Uint8Array {
    const { out, numbering, views } = this;
    numbering.restart(out.length);
    this.shapes.restart();
    out.length = this.tableBytes = 0;
    if (views.length > 0) views.length = 0;
    this.viewsChanged = false;
    if (this.scope?.codecs) this.saved = {};
    try {
      this.value(root);
      for (let entry = numbering.head; entry !== numbering.last; ) {
        entry = entry.next as Entry;
        // Plain objects are the most common by far, so they skip a call.
        if (entry.tag === format.OBJECT) this.fields(entry.object as Record<string, unknown>);
        else this.contents(entry.object, entry.tag);
      }
      if (this.viewsChanged) this.checkViews(named);
      return out.bytes;
    } catch (thrown) {
      numbering.forget();
      if (!(thrown instanceof Refusal)) throw thrown;
      const path = pathTo(named, thrown.culprit) || this.savedPath(thrown.culprit) || Object.keys(named)[0];
      throw new LockstepError('bad-state', `${path}${thrown.steps} ${thrown.fault}`);
    }
  }

  private get nanFault(): string {
    return `is NaN, whose bits differ from run to run${libraryRemedy(this.scope)}`;
  }

  private savedPath(culprit: unknown): string {
    return pathTo(this.saved, culprit).replace(/^(.*?)\[\d+\]/, 'codecs.$1.save()');
  }

  private checkViews(named: object): void {
    const culprit = findOverlap(this.views, this.setupViews);
    if (!culprit) return;
    // A table's own column has no path, so the other of the pair is the one to name.
    const sharer = pathTo(named, culprit)
      ? culprit
      : this.views.find((each) => each.buffer === culprit.buffer && this.numbering.find(each));
    const fault = 'shares memory with another typed array or a table; copy it with slice()';
    throw new Refusal(sharer, fault + libraryRemedy(this.scope));
  }

  private value(value: unknown): void {
    if (typeof value === 'object' && value !== null) this.object(value);
    else if (!this.out.simple(value)) this.rareValue(value);
  }

  private rareValue(value: unknown): void {
    const { out } = this;
    if (typeof value === 'number') throw new Refusal(value, this.nanFault);
    if (typeof value === 'string') {
      this.limit(value, value.length, format.MAX_STRING_LENGTH, 'characters');
      out.byte(format.STRING);
      out.string(value);
    } else if (value === undefined) out.byte(format.UNDEFINED);
    else if (typeof value === 'bigint') {
      const digits = String(value);
      this.limit(value, digits.length, format.MAX_BIGINT_DIGITS, 'digits');
      out.byte(format.BIGINT);
      out.string(digits);
    } else if (typeof value === 'function' && this.scope?.constants?.names.has(value)) this.object(value);
    else
      throw new Refusal(value, `is a ${typeof value}, which cannot be saved${remedyFor(value, this.scope)}`);
  }

  /** Writes a value that `simpleAt` did not take, and returns where it ends. */
  private valueAt(at: number, value: unknown): number {
    this.out.length = at;
    this.value(value);
    return this.out.length;
  }

  private object(object: object): void {
    const { out, numbering } = this;
    let entry = numbering.find(object);
    // An object that was in the last encoding has been classified and checked already.
    if (entry === undefined || entry.round !== numbering.round - 1) {
      if (this.reference(object, entry)) return;
      entry ??= numbering.add(object);
      entry.tag = this.tagOf(object);
    }
    numbering.append(entry);
    this.limit(undefined, numbering.count, format.MAX_OBJECTS, 'objects');
    out.byte(entry.tag);
    if (entry.tag > format.BARE_OBJECT) this.afterTag(object, entry.tag);
  }

  /** Writes a reference, if the object has been met in this encoding or is part of the setup. */
  private reference(object: object, entry: Entry | undefined): boolean {
    if (entry && entry.round !== this.numbering.round) return false;
    const number = entry?.number ?? this.setup.get(object);
    if (number === undefined) return false;
    this.out.byte(entry ? format.REFERENCE : format.SETUP_REFERENCE);
    this.out.uint(number);
    return true;
  }

  /** What follows the tag at once, and not later with the contents. */
  private afterTag(object: object, tag: number): void {
    const { out } = this;
    if (tag === format.INSTANCE) out.string(this.classes.get(Object.getPrototypeOf(object))?.name ?? '');
    else if (tag === format.TABLE_TAG) this.table(object, tableParts(object) as TableParts);
    else if (tag === format.CONSTANT) out.string(this.scope?.constants?.names.get(object) ?? '');
    else if (tag === format.CODEC) out.string(this.codecNames.get(object) ?? '');
    else if (tag >= format.TYPED_ARRAY) {
      const array = object as TypedArray;
      const nan = findNaN(array, array.length);
      if (nan >= 0) throw new Refusal(array, this.nanFault, `[${nan}]`);
      out.uint(array.length);
      this.elements(array, array.length);
    }
  }

  private tagOf(object: object): number {
    if (this.scope?.constants?.names.has(object)) return format.CONSTANT;
    if (this.cache?.has(object))
      throw new Refusal(object, 'is part of the cache, which may be dropped; copy it');
    const codec = this.scope?.codecs?.nameFor(object);
    if (codec !== undefined) {
      this.codecNames.set(object, codec);
      return format.CODEC;
    }
    const prototype = Object.getPrototypeOf(object);
    if (prototype === Object.prototype) return format.OBJECT;
    if (prototype === Array.prototype) return format.ARRAY;
    if (prototype === null) return format.BARE_OBJECT;
    if (prototype === Map.prototype) return format.MAP;
    if (prototype === Set.prototype) return format.SET;
    // Options may hold a subclass such as Node's Buffer, since every peer, the creator too, reads a copy.
    const typed = TYPED_ARRAYS.findIndex((each) =>
      this.scope ? prototype === each.prototype : object instanceof each,
    );
    if (typed >= 0 || tableParts(object)) {
      this.viewsChanged = this.scope !== undefined && this.scope.use !== 'digest';
      return typed >= 0 ? format.TYPED_ARRAY + typed : format.TABLE_TAG;
    }
    const listed = this.classes.get(prototype) ?? this.constantClass(prototype);
    if (listed && !listed.fault) return format.INSTANCE;
    throw new Refusal(object, objectFault(object, listed?.fault, this.scope));
  }

  /** A class among the constants counts as listed, under its name there. */
  private constantClass(prototype: object): { name: string; fault: string | undefined } | undefined {
    const { classNames, byName } = this.scope?.constants ?? {};
    const name = classNames?.get(prototype);
    if (name !== undefined)
      this.classes.set(prototype, { name, fault: classFault(byName?.get(name) as StateClass) });
    return this.classes.get(prototype);
  }

  private contents(object: object, tag: number): void {
    if (tag === format.ARRAY) this.items(object as unknown[]);
    else if (tag <= format.INSTANCE) this.fields(object as Record<string, unknown>);
    else if (tag === format.MAP) {
      const map = object as Map<unknown, unknown>;
      this.count(map, map.size);
      for (const [key, item] of map) {
        this.value(key);
        this.value(item);
      }
    } else if (tag === format.SET) {
      const set = object as Set<unknown>;
      this.count(set, set.size);
      for (const item of set) this.value(item);
    } else if (tag === format.CODEC) {
      const name = this.codecNames.get(object) as string;
      const saved = this.scope?.codecs?.save(name, object);
      this.saved[name] ??= [];
      this.saved[name].push(saved);
      this.value(saved);
    }
  }

  private items(array: unknown[]): void {
    const { out } = this;
    this.count(array, array.length);
    let at = out.length;
    for (let index = 0; index < array.length; index++) {
      const item = array[index];
      const end = this.expectedAt(at, item) ? at + 1 : out.simpleAt(at, item);
      if (end >= 0) at = end;
      else if (item !== undefined || index in array) at = this.valueAt(at, item);
      else {
        out.length = at++;
        out.byte(format.HOLE);
      }
    }
    out.length = at;
  }

  /** A short way through `object`, for a plain object or array that comes where it came in the last encoding. */
  private expectedAt(at: number, value: unknown): boolean {
    const { numbering } = this;
    const entry = numbering.last.next;
    if (entry === undefined || entry.object !== value || entry.round !== numbering.round - 1) return false;
    if (entry.tag > format.BARE_OBJECT || numbering.count >= format.MAX_OBJECTS) return false;
    if (!this.out.byteAt(at, entry.tag)) return false;
    numbering.append(entry);
    return true;
  }

  /**
   * One for-in loop finds the shape and writes the values, since engines read fields by position in such a loop
   * and make no list of keys. The shape comes first in the bytes, so a byte is kept free for its number.
   */
  private fields(object: Record<string, unknown>): void {
    const { out, shapes } = this;
    const start = out.length;
    let at = start + 1;
    let shape = shapes.empty;
    for (const key in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form from a for-in loop, but not hasOwn.
      if (!Object.prototype.hasOwnProperty.call(object, key)) continue;
      shape = shapes.extend(shape, key);
      const value = object[key];
      const end = out.simpleAt(at, value);
      at = end >= 0 ? end : this.valueAt(at, value);
    }
    out.length = at;
    const number = shapes.meet(shape);
    if (number > 0 && number <= MAX_ONE_BYTE && out.byteAt(start, number)) return;
    this.shape(object, number);
    out.replaceByte(start, at);
  }

  /** A new shape is written as 0 and its keys. */
  private shape(object: object, number: number): void {
    this.out.uint(number);
    if (number > 0) return;
    const keys = Object.keys(object);
    this.count(object, keys.length);
    for (const key of keys) {
      this.limit(object, key.length, format.MAX_STRING_LENGTH, 'characters in a key');
      this.out.string(key);
    }
  }

  private table(table: object, parts: TableParts): void {
    const { out } = this;
    const { names, types, arrays, size, ids, free, rows } = parts;
    this.tableBytes += format.tableBytes(parts, ids.length, rows.length);
    this.limit(undefined, this.tableBytes, format.MAX_TABLE_BYTES, 'bytes of tables');
    out.uint(names.length);
    for (let index = 0; index < names.length; index++) {
      out.string(names[index]);
      out.string(types[index]);
    }
    for (const count of [ids.length, rows.length - 1, size, free.length]) out.uint(count);
    for (const id of free) out.uint(id);
    this.elements(ids, size);
    for (let index = 0; index < arrays.length; index++) {
      const nan = findNaN(arrays[index], size);
      if (nan >= 0) throw new Refusal(table, this.nanFault, `[id ${ids[nan]}]${keyStep(names[index])}`);
      this.elements(arrays[index], size);
    }
  }

  private elements(array: TypedArray, count: number): void {
    this.views.push(array);
    this.out.raw(bytesOf(array, count));
  }

  private count(holder: object, count: number): void {
    this.limit(holder, count, format.MAX_ITEMS, 'items');
    this.out.uint(count);
  }

  private limit(culprit: unknown, count: number, max: number, unit: string): void {
    if (count > max)
      throw new Refusal(culprit ?? this, `has more than ${max} ${unit}${libraryRemedy(this.scope)}`);
  }
}

/** Encodes plain data: whatever state may hold, but no class instances. An error calls it `name`. */
export function encodeValue(value: unknown, name = 'value'): Uint8Array {
  return new Encoder().encode(value, { [name]: value }).slice();
}
