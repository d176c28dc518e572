import fc from 'fast-check';
import { field } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { packTurns, packTurnsBody, readFromPeer } from '../../engine/protocol/hot-messages.ts';
import { toPeer, toRoom } from '../../engine/protocol/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { Writer } from '../../sim/bytes.ts';
import { commandCodec } from '../../sim/commands/codec.ts';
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

test("the room's hand-written messages are the declared ones, also when damaged", () => {
  const lists = fc.array(fc.uint8Array());
  const checksums = fc.array(fc.nat(2 ** 32 - 1));
  const turns = fc.record({
    elapsedMs: fc.nat(),
    transitChangeMs: fc.option(fc.integer(), { nil: undefined }),
    turns: lists,
    checksums,
  });
  const bundles = fc.record({
    elapsedMs: fc.nat(),
    busy: fc.boolean(),
    commands: lists,
    closes: fc.nat(),
    checksums,
  });
  const outcome = (decode) => {
    try {
      return decode();
    } catch ({ code }) {
      return code;
    }
  };
  const property = fc.property(turns, bundles, fc.nat(), fc.nat(255), (told, sent, at, byte) => {
    const body = packTurnsBody(new Writer(), told);
    expect(packTurns(new Writer(), told.elapsedMs, told.transitChangeMs, body)).toEqual(
      pack(toPeer, { kind: 'turns', ...told }),
    );
    const frame = pack(toRoom, { kind: 'bundle', ...sent });
    for (const each of [frame, frame.with(at % frame.length, byte), frame.subarray(0, at % frame.length)]) {
      expect(outcome(() => readFromPeer(each))).toEqual(outcome(() => unpack(toRoom, each)));
    }
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});
