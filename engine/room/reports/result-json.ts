import { decodeValue } from '../../../sim/state/decode.ts';

/** A few bytes of a value can refer to one list many times over, and so stand for gigabytes of JSON. */
const MAX_JSON_LENGTH = 64 * 1024;

function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  const isList = value instanceof Map || value instanceof Set || ArrayBuffer.isView(value);
  return isList ? Array.from(value as Iterable<unknown>) : value;
}

/** A player's encoded result as JSON would carry it. Nothing if it is damaged, cyclic or too large. */
export function resultAsJson(encoded: Uint8Array | undefined): { readonly result?: unknown } | undefined {
  let length = 0;
  function counted(this: unknown, key: string, value: unknown): unknown {
    length += 1 + (Array.isArray(this) ? 0 : key.length) + (typeof value === 'string' ? value.length : 0);
    if (length > MAX_JSON_LENGTH) throw new RangeError('the result is too large');
    return plain(value);
  }
  try {
    return encoded && JSON.parse(JSON.stringify({ result: decodeValue(encoded) }, counted));
  } catch {
    return undefined;
  }
}
