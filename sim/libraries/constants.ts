import { LockstepError } from '../errors.ts';
import { checksumOf } from '../hash.ts';
import { encodeValue } from '../state/encode.ts';
import { show } from '../state/walk.ts';

export const MAX_CONSTANTS = 1_000_000;
export const MAX_CONSTANT_NAME_LENGTH = 200;
/** The shallowest constants are compared one by one. A deeper one is compared as part of its holder. */
export const MAX_FINGERPRINTS = 64;
/** Each turn looks at this many values for a write, or at more if a whole round would take too long. */
const LEAST_VALUES_A_TURN = 64;
const MAX_ROUND_TURNS = 512;
/** Hashing this much of a typed array costs about as much as comparing one value. */
const BYTES_A_VALUE = 256;

/** By name, a checksum of a constant and of the constants within it that have no entry of their own. */
export type Fingerprints = Readonly<Record<string, number>>;

interface Constant {
  readonly object: object;
  readonly name: string;
  /** The place of the constant whose fingerprint covers this one. */
  readonly group: number;
  /** Its keys and values in turn, as first seen. */
  readonly contents: readonly unknown[];
}

const hasIdentity = (value: unknown): value is object =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

/** An object's keys and values in turn. Keys are sorted, since bundlers order a module's exports differently. */
function contentsOf(object: object): unknown[] {
  const contents: unknown[] = [];
  if (ArrayBuffer.isView(object))
    contents.push('(bytes)', checksumOf(new Uint8Array(object.buffer, object.byteOffset, object.byteLength)));
  else if (object instanceof Map) for (const [key, value] of object) contents.push(key, value);
  else if (Array.isArray(object) || object instanceof Set)
    for (const item of object) contents.push(contents.length / 2, item);
  else if (typeof object !== 'function')
    for (const key of Object.keys(object).sort()) contents.push(key, Reflect.get(object, key));
  return contents;
}

/** The name of the key (at an even place) or the value (at an odd one) in a constant's contents. */
function nameAt({ object, name }: Constant, contents: readonly unknown[], at: number): string {
  const key = contents[at - (at % 2)];
  if (hasIdentity(key)) return `${name}.${at % 2 ? 'values' : 'keys'}()[${at >> 1}]`;
  const literal = typeof key === 'string' ? JSON.stringify(key) : String(key);
  if (object instanceof Map) return `${name}.get(${literal})`;
  if (typeof key === 'string' && /^[A-Za-z_$(][\w$)]*$/.test(key)) return name ? `${name}.${key}` : key;
  return `${name}[${literal}]`;
}

/**
 * The objects and functions that a game's state may point into. Each is named by its shortest path, such as
 * `kinds.archer`, and a snapshot stores that name in place of the object.
 */
export class Constants {
  readonly names = new Map<object, string>();
  /** Also holds the longer paths to an object, any of which may have been its name in an earlier version. */
  readonly byName = new Map<string, object>();
  /** The names of the classes among the constants, by prototype. */
  readonly classNames = new Map<object, string>();
  private readonly all: Constant[] = [];
  private readonly valuesATurn: number;
  private next = 0;
  private credit = 0;

  constructor(root: object) {
    const { all } = this;
    all.push({ object: root, name: '', group: 0, contents: contentsOf(root) });
    for (const holder of all) {
      for (const [at, object] of holder.contents.entries())
        if (hasIdentity(object)) this.add(object, nameAt(holder, holder.contents, at), holder.group);
    }
    const values = all.reduce((sum, constant) => sum + costOf(constant), 0);
    this.valuesATurn = Math.min(values, Math.max(LEAST_VALUES_A_TURN, values / MAX_ROUND_TURNS));
  }

  /** Functions count by name alone, since minifiers change their source. */
  fingerprints(): Fingerprints {
    const groups = this.all.slice(0, MAX_FINGERPRINTS).map((): string[] => []);
    const text = (value: unknown): string => {
      if (hasIdentity(value)) return this.names.get(value) ?? '';
      return Object.is(value, -0) ? '-0' : `${typeof value} ${String(value)}`;
    };
    for (const { name, group, contents } of this.all) {
      groups[group].push(name);
      for (const value of contents) groups[group].push(text(value));
    }
    // Deepest first, so that the first one to differ is the most exact.
    const entries = groups.map((texts, at) => [this.all[at].name, checksumOf(encodeValue(texts))] as const);
    return Object.fromEntries(entries.reverse());
  }

  /** Looks at the next few constants, and throws `constant-written` if one has changed. */
  verifySome(): void {
    for (this.credit += this.valuesATurn; this.credit > 0; this.next = (this.next + 1) % this.all.length) {
      this.credit -= costOf(this.all[this.next]);
      verify(this.all[this.next]);
    }
  }

  verifyAll(): void {
    for (const constant of this.all) verify(constant);
  }

  private add(object: object, name: string, holderGroup: number): void {
    const { all } = this;
    this.byName.set(name, object);
    if (this.names.has(object)) return;
    if (all.length > MAX_CONSTANTS || name.length > MAX_CONSTANT_NAME_LENGTH) {
      const limits = `${MAX_CONSTANTS} objects, with paths of at most ${MAX_CONSTANT_NAME_LENGTH} characters`;
      throw new LockstepError('bad-game', `constants may hold ${limits}; ${show(name)} is past that`);
    }
    this.names.set(object, name);
    if (typeof object === 'function' && object.prototype) this.classNames.set(object.prototype, name);
    const group = all.length < MAX_FINGERPRINTS ? all.length : holderGroup;
    all.push({ object, name, group, contents: contentsOf(object) });
  }
}

function costOf({ object, contents }: Constant): number {
  return 1 + Math.ceil(ArrayBuffer.isView(object) ? object.byteLength / BYTES_A_VALUE : contents.length / 2);
}

function verify(constant: Constant): void {
  const before = constant.contents;
  const now = contentsOf(constant.object);
  let at = 0;
  while (at < now.length && at < before.length && Object.is(now[at], before[at])) at++;
  if (at === now.length && at === before.length) return;
  const isAdded = now.length > before.length;
  let change = `${nameAt(constant, isAdded ? now : before, at)} was ${isAdded ? 'added' : 'removed'}`;
  if (ArrayBuffer.isView(constant.object)) change = `${constant.name} changed`;
  else if (at % 2 === 1)
    change = `${nameAt(constant, now, at)} changed from ${show(before[at])} to ${show(now[at])}`;
  throw new LockstepError(
    'constant-written',
    `the constant ${change}; keep what changes in the state, or in moduleState`,
  );
}

/** The name of the first constant that differs, if any does. */
export function differingConstant(ours: Fingerprints, theirs: Fingerprints): string | undefined {
  const names = Object.keys(ours);
  // With a constant more or less, the two sides name different ones, and their holder tells the difference.
  const name =
    names.find((each) => Object.hasOwn(theirs, each) && ours[each] !== theirs[each]) ??
    [...names, ...Object.keys(theirs)].find((each) => ours[each] !== theirs[each]);
  return name === '' ? 'constants' : name;
}
