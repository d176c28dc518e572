import { malformed, Reader, Writer } from '../../sim/bytes.ts';

/** A value's binary layout and its limits, declared once for writing, reading and its type. */
export interface Shape<T> {
  /** `parent` is the record that this is a field of. While it is read, it has only the earlier fields. */
  write(writer: Writer, value: T, parent?: object): void;
  read(reader: Reader, parent?: object): T;
}

export type ValueOf<S> = S extends Shape<infer T> ? T : never;
type Fields = Record<string, Shape<unknown>>;
type RecordOf<F extends Fields> = {
  readonly [K in keyof F as undefined extends ValueOf<F[K]> ? never : K]: ValueOf<F[K]>;
} & { readonly [K in keyof F as undefined extends ValueOf<F[K]> ? K : never]?: ValueOf<F[K]> };

export function uint(max = Number.MAX_SAFE_INTEGER, min = 0): Shape<number> {
  return {
    write: (writer, value) => writer.uint(value),
    read(reader) {
      const value = reader.uint(max);
      if (value < min) throw malformed(`a number is under its limit of ${min}`);
      return value;
    },
  };
}

export const int: Shape<number> = {
  write: (writer, value) => writer.int(value),
  read: (reader) => reader.int(),
};

export const uint32: Shape<number> = {
  write: (writer, value) => writer.uint32(value),
  read: (reader) => reader.uint32(),
};

export const flag: Shape<boolean> = {
  write: (writer, value) => writer.byte(value ? 1 : 0),
  read: (reader) => reader.uint(1) === 1,
};

export function bytes(maxLength: number): Shape<Uint8Array> {
  return { write: (writer, value) => writer.bytes(value), read: (reader) => reader.bytes(maxLength) };
}

/** `maxLength` counts UTF-16 units, each of which takes at most three bytes. */
export function text(maxLength: number): Shape<string> {
  return {
    write: (writer, value) => writer.text(value),
    read(reader) {
      const value = reader.text(maxLength * 3);
      if (value.length > maxLength) throw malformed(`a text is longer than ${maxLength} characters`);
      return value;
    },
  };
}

export function oneOf<const T extends string>(names: readonly T[]): Shape<T> {
  return {
    write: (writer, value) => writer.byte(names.indexOf(value)),
    read: (reader) => names[reader.uint(names.length - 1)],
  };
}

export function optional<T>(shape: Shape<T>): Shape<T | undefined> {
  return {
    write(writer, value) {
      flag.write(writer, value !== undefined);
      if (value !== undefined) shape.write(writer, value);
    },
    read: (reader) => (flag.read(reader) ? shape.read(reader) : undefined),
  };
}

/**
 * A field added to the end of a released message or record: its tag, and then its value. When absent it takes no
 * bytes, so that older programs read all that does not need it. Only extensions with higher tags may follow it
 * in the same buffer.
 */
export function extension<T>(tag: number, shape: Shape<T>): Shape<T | undefined> {
  return {
    write: (writer, value) => value === undefined || shape.write(writer.byte(tag), value),
    read: (reader) => (reader.takes(tag) ? shape.read(reader) : undefined),
  };
}

export function list<T>(shape: Shape<T>, maxCount: number): Shape<readonly T[]> {
  return {
    write(writer, values) {
      writer.uint(values.length);
      for (const value of values) shape.write(writer, value);
    },
    read(reader) {
      const values: T[] = [];
      for (let count = reader.uint(maxCount); count > 0; count--) values.push(shape.read(reader));
      return values;
    },
  };
}

export function record<F extends Fields>(fields: F): Shape<RecordOf<F>> {
  const keys = Object.keys(fields);
  const shapes = Object.values(fields);
  return {
    write(writer, value) {
      for (let i = 0; i < keys.length; i++)
        shapes[i].write(writer, (value as Record<string, unknown>)[keys[i]], value);
    },
    read(reader) {
      const value: Record<string, unknown> = {};
      for (let i = 0; i < keys.length; i++) value[keys[i]] = shapes[i].read(reader, value);
      return value as RecordOf<F>;
    },
  };
}

type UnionOf<K extends Record<string, Fields>> = {
  [N in keyof K]: { readonly kind: N } & RecordOf<K[N]>;
}[keyof K];

/** One of several records, told apart by a first byte: `first` plus its place in `kinds`. So add new kinds last. */
export function union<K extends Record<string, Fields>>(kinds: K, first = 0): Shape<UnionOf<K>> {
  const names = Object.keys(kinds);
  const shapes: Shape<object>[] = Object.values(kinds).map(record);
  return {
    write(writer, value) {
      const tag = names.indexOf(value.kind as string);
      shapes[tag].write(writer.byte(first + tag), value);
    },
    read(reader) {
      const tag = reader.byte() - first;
      if (tag < 0 || tag >= names.length) throw malformed(`there is no message of kind ${first + tag}`);
      const value = shapes[tag].read(reader) as { kind: string };
      value.kind = names[tag];
      return value as UnionOf<K>;
    },
  };
}

export function pack<T>(shape: Shape<T>, value: T): Uint8Array {
  const writer = new Writer();
  shape.write(writer, value);
  return writer.take();
}

export function unpack<T>(shape: Shape<T>, packed: Uint8Array): T {
  const reader = new Reader(packed);
  const value = shape.read(reader);
  reader.end();
  return value;
}

/** For bytes from another peer, which are ignored when they make no sense. */
export function tryUnpack<T>(shape: Shape<T>, packed: Uint8Array): T | undefined {
  try {
    return unpack(shape, packed);
  } catch {
    return undefined;
  }
}
