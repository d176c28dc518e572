// The state encoding as docs/replay-format.md describes it, written plainly and with no memory between calls.
// It shares no code and no constant with the real encoder.
import { TABLE } from '../../sim/state/table.ts';

const TYPED = 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64'.split(
  ' ',
);

export function referenceBytes(root, { classes, setup }) {
  const bytes = [];
  const met = [];
  const shapes = [];
  const uint = (number) => {
    bytes.push((number % 128) + (number > 127 ? 128 : 0));
    if (number > 127) uint(Math.floor(number / 128));
  };
  const text = (string) => {
    uint(string.length);
    for (const unit of string.split('')) uint(unit.charCodeAt(0));
  };
  const raw = (array) => bytes.push(...new Uint8Array(array.slice().buffer));
  const tagged = (tag, write, ...rest) => {
    bytes.push(tag);
    write(...rest);
  };

  function table({ names, types, arrays, size, ids, free, rows }) {
    uint(names.length);
    for (const string of names.flatMap((name, column) => [name, types[column]])) text(string);
    for (const number of [ids.length, rows.length - 1, size, free.length, ...free]) uint(number);
    for (const column of [ids, ...arrays]) raw(column.subarray(0, size));
  }

  function head(object) {
    met.push(object);
    const className = Object.keys(classes).find((name) => object instanceof classes[name]);
    if (className) tagged(14, text, className);
    else if (object[TABLE]) tagged(17, table, object[TABLE]);
    else if (ArrayBuffer.isView(object)) {
      tagged(32 + TYPED.indexOf(object.constructor.name.replace('Array', '')), uint, object.length);
      raw(object);
    } else if (Array.isArray(object)) bytes.push(11);
    else if (object instanceof Map) bytes.push(15);
    else if (object instanceof Set) bytes.push(16);
    else bytes.push(Object.getPrototypeOf(object) ? 12 : 13);
  }

  function value(item) {
    const oddity = [undefined, null, false, true].indexOf(item);
    if (oddity >= 0) bytes.push(oddity);
    else if (typeof item === 'string') tagged(6, text, item);
    else if (typeof item === 'bigint') tagged(7, text, String(item));
    else if (typeof item === 'number') {
      if (!Object.is(Int32Array.of(item)[0], item)) tagged(5, raw, Float64Array.of(item));
      else if (item >= 0 && item < 192) bytes.push(64 + item);
      else tagged(4, raw, Int32Array.of(item));
    } else if (setup.includes(item)) tagged(10, uint, setup.indexOf(item));
    else if (met.includes(item)) tagged(9, uint, met.indexOf(item));
    else head(item);
  }

  function contents(object) {
    if (Array.isArray(object)) {
      uint(object.length);
      for (const index of object.keys())
        if (index in object) value(object[index]);
        else bytes.push(8);
    } else if (object instanceof Map || object instanceof Set) {
      uint(object.size);
      for (const item of object instanceof Map ? [...object].flat() : object) value(item);
    } else if (!ArrayBuffer.isView(object) && !object[TABLE]) {
      const keys = Object.keys(object);
      const known = shapes.indexOf(JSON.stringify(keys));
      uint(known + 1);
      if (known < 0) {
        shapes.push(JSON.stringify(keys));
        uint(keys.length);
        for (const key of keys) text(key);
      }
      for (const key of keys) value(object[key]);
    }
  }

  value(root);
  for (const object of met) contents(object);
  return Uint8Array.from(bytes);
}
