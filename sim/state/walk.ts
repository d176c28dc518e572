// Slow walks over any value, for messages and for what is done once a match.
import { TABLE, type TableParts } from './table.ts';

const MAX_SHOWN_LENGTH = 40;
const MAX_PATH_LENGTH = 200;

export const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** A subclass of `Table` is not a table here: it is listed and saved like any other class. */
export function tableParts(value: object): TableParts | undefined {
  const prototype = Object.getPrototypeOf(value);
  return prototype && Object.hasOwn(prototype, TABLE) ? (value as { [TABLE]: TableParts })[TABLE] : undefined;
}

export function kindOf(value: object): string {
  const prototype = Object.getPrototypeOf(value);
  if (!prototype) return 'object without a prototype';
  return tableParts(value) ? 'Table' : prototype.constructor?.name || 'nameless class';
}

/** A value as a short piece of text. */
export function show(value: unknown): string {
  if (typeof value === 'function') return 'a function';
  if (isObject(value)) return `${/^[aeio]/i.test(kindOf(value)) ? 'an' : 'a'} ${kindOf(value)}`;
  if (Object.is(value, -0)) return '-0';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  if (text.length > MAX_SHOWN_LENGTH) return `${text.slice(0, MAX_SHOWN_LENGTH)}…`;
  return typeof value === 'bigint' ? `${text}n` : text;
}

export function keyStep(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${/^\d+$/.test(key) ? key : show(key)}]`;
}

export function mapStep(key: unknown, index: number): string {
  return isObject(key) ? `.values()[${index}]` : `.get(${show(key)})`;
}

/** Steps joined end to end, made fit for one line. */
export function tidyPath(steps: string): string {
  const path = steps.replace(/^\./, '');
  const half = MAX_PATH_LENGTH / 2;
  return path.length > MAX_PATH_LENGTH ? `${path.slice(0, half)}…${path.slice(-half)}` : path;
}

/** Visits what an object holds. Steps are made on demand, since most walks never need them. */
function eachChild(holder: object, visit: (child: unknown, step: () => string) => void): void {
  let index = 0;
  if (Array.isArray(holder) || holder instanceof Set) {
    for (const item of holder) {
      visit(item, () => `${holder instanceof Set ? '.values()' : ''}[${index}]`);
      index++;
    }
  } else if (holder instanceof Map) {
    for (const [key, item] of holder) {
      visit(key, () => `.keys()[${index}]`);
      visit(item, () => mapStep(key, index));
      index++;
    }
  } else if (!ArrayBuffer.isView(holder) && !tableParts(holder)) {
    for (const [key, item] of Object.entries(holder)) visit(item, () => keyStep(key));
  }
}

/** What an object holds, a map's keys included, for walks that need no paths. */
export function valuesOf(object: object): readonly unknown[] {
  if (Array.isArray(object)) return object;
  if (object instanceof Map) return [...object.keys(), ...object.values()];
  if (object instanceof Set) return [...object];
  return ArrayBuffer.isView(object) || tableParts(object) ? [] : Object.values(object);
}

/**
 * Every object that `root` reaches, itself included, breadth first. The order is format.
 * An object for which `isOpaque` holds is included, but not looked into.
 */
export function objectsIn(root: unknown, isOpaque?: (object: object) => boolean): Set<object> {
  const found = new Set<object>(isObject(root) ? [root] : []);
  for (const holder of found)
    if (!isOpaque?.(holder)) eachChild(holder, (child) => isObject(child) && found.add(child));
  return found;
}

/** The shortest path from `root` to a value, such as `units[3].target`. */
export function pathTo(root: object, wanted: unknown): string {
  const paths = new Map<unknown, string>([[root, '']]);
  for (const [holder, path] of paths) {
    if (paths.has(wanted)) break;
    eachChild(holder as object, (child, step) => {
      if ((isObject(child) || Object.is(child, wanted)) && !paths.has(child)) paths.set(child, path + step());
    });
  }
  return tidyPath(paths.get(wanted) ?? '');
}
