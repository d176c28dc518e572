import { field } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../src/engine/shape.ts';
import { toPeer, toRoom } from '../../src/engine/wire.ts';
import { commandCodec } from '../../src/sim/commands/codec.ts';
import { read } from '../support/sources.ts';

// The vectors were made by this library, when protocol 1 was fixed.
const vectors = [
  ...read('docs/protocol.md').matchAll(/^\| (command|peer|room) +\| `(.+)` +\| `([0-9a-f ]+)` +\|$/gm),
];
const codec = commandCodec({ stop: {}, move: { units: field.ids(100), x: field.int(0, 1023) } });
const viaShape = (shape) => ({ write: (value) => pack(shape, value), read: (bytes) => unpack(shape, bytes) });
const CODECS = {
  command: { write: codec.encode, read: (bytes) => codec.decode(bytes, undefined) },
  peer: viaShape(toRoom),
  room: viaShape(toPeer),
};

test('the documented bytes are written and read', () => {
  expect(vectors).toHaveLength(7);
  for (const [, what, json, hex] of vectors) {
    const bytes = Uint8Array.from(hex.split(' '), (pair) => Number.parseInt(pair, 16));
    const plain = JSON.stringify(CODECS[what].read(bytes), (_, value) =>
      value instanceof Uint8Array ? [...value] : value,
    );
    expect(CODECS[what].write(JSON.parse(json))).toEqual(bytes);
    expect(JSON.parse(plain)).toEqual(JSON.parse(json));
  }
});
