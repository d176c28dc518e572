import type { Scope } from '../../sim/state/format.ts';
import { isObject, keyStep, kindOf, mapStep, tableParts, tidyPath } from '../../sim/state/walk.ts';

/** `JSON.stringify` recurses, so anything deeper is cut off. */
const MAX_DEPTH = 500;

type Slots = Record<string | number, unknown>;

function primitiveJson(value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (Object.is(value, -0)) return { $value: '-0' };
  return Number.isFinite(value)
    ? value
    : { $value: `${String(value)}${typeof value === 'bigint' ? 'n' : ''}` };
}

/** Any state as JSON, for people and tools to read. What JSON lacks is marked by a key with a `$`. */
export function toJson(
  root: unknown,
  { constants, codecs }: Pick<Scope, 'constants' | 'codecs'> = {},
): unknown {
  const paths = new Map<object, string>();
  const queue: (() => void)[] = [];

  function convert(value: unknown, path: string, depth: number): unknown {
    const $constant = constants?.names.get(value as object);
    if ($constant !== undefined) return { $constant };
    if (!isObject(value)) return primitiveJson(value);
    const earlier = paths.get(value);
    if (earlier !== undefined) return { $ref: tidyPath(earlier) };
    if (depth > MAX_DEPTH) return { $tooDeep: kindOf(value) };
    paths.set(value, path);
    // Breadth first, so that a shared object is written out at its shortest path.
    const later = (into: object, key: string | number, child: unknown, step: string): void => {
      (into as Slots)[key] = isObject(child) ? null : convert(child, '', depth);
      if (isObject(child))
        queue.push(() => {
          (into as Slots)[key] = convert(child, path + step, depth + 1);
        });
    };
    const $codec = codecs?.nameFor(value);
    if ($codec !== undefined) {
      const json = { $codec };
      // A game without snapshots may have codecs that only dispose.
      if (codecs?.canLoad($codec)) later(json, 'saved', codecs.save($codec, value), '.saved');
      return json;
    }
    const table = tableParts(value);
    if (table) {
      return Array.from(table.ids.subarray(0, table.size), (id, row) => ({
        $id: id,
        ...Object.fromEntries(
          table.names.map((name, column) => [name, primitiveJson(table.arrays[column][row])]),
        ),
      }));
    }
    if (value instanceof Map) {
      const $map = Array.from(value, ([key, item], index) => {
        const pair: unknown[] = [];
        later(pair, 0, key, `.keys()[${index}]`);
        later(pair, 1, item, mapStep(key, index));
        return pair;
      });
      return { $map };
    }
    if (Array.isArray(value) || ArrayBuffer.isView(value) || value instanceof Set) {
      const items: unknown[] = [];
      const prefix = value instanceof Set ? '.values()' : '';
      for (const item of value as Iterable<unknown>)
        later(items, items.length, item, `${prefix}[${items.length}]`);
      return value instanceof Set ? { $set: items } : items;
    }
    const fields: Slots = Object.create(null);
    if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) fields.$class = kindOf(value);
    for (const [key, item] of Object.entries(value)) later(fields, key, item, keyStep(key));
    return fields;
  }

  const json = convert(root, '', 0);
  for (const job of queue) job();
  return json;
}
