// Any bytes give a value or a typed error. Each decoder also has a budget of work and of memory.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { createSimulation, field, LockstepError, Table } from 'lockstep-rts';
import { replayInfo, verifyReplay } from 'lockstep-rts/replay';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { meshMessage } from '../../engine/mesh/messages.ts';
import { decodeTurn, encodeTurn, setupRecord } from '../../engine/protocol/log.ts';
import { readHello, setupPayloadShape, toPeer, toRoom } from '../../engine/protocol/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { transferMessage } from '../../engine/protocol/transfers.ts';
import { applyDelta } from '../../engine/protocol/view-delta.ts';
import { viewMessage } from '../../engine/protocol/view-messages.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { Room } from '../../engine/room/room.ts';
import { metaShape } from '../../engine/room/room-meta.ts';
import { bodyOf, headAt } from '../../replay/format/chunks.ts';
import { FIRST_RECORD } from '../../replay/format/format.ts';
import { concat, frame } from '../../replay/format/records.ts';
import { encodeCommit, parseRecord } from '../../server/stores/stored-log.ts';
import { malformed, Reader } from '../../sim/bytes.ts';
import { commandCodec } from '../../sim/commands/codec.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { finish } from '../../sim/world.ts';
import { fromService, toService } from '../../transport/signalling/messages.ts';
import frozen from '../fixtures/frozen-game.ts';
import { virtualTable } from '../support/table.ts';
import { bytesNear, edited, edits } from './mutations.ts';

const HOSTILE = JSON.parse('{"__proto__": {"admin": 1}, "constructor": {"prototype": {"admin": 1}}}');
/** No decoder may take more for inputs as small as these: it is the largest size that any format allows. */
const MAX_BUFFER_BYTES = 64 * 1024 * 1024 + 1_000_000;

/** What a real match sends and stores. */
async function capture() {
  const { network, clock, seat, join } = virtualTable();
  const [up, down, commits] = [[], [], []];
  const registry = new RoomRegistry(network.relay.machine, () => ({
    commit(commit) {
      commits.push(commit);
      clock.after(1, () => registry.rooms.get('r')?.committed());
    },
  }));
  network.relay.accept = (link) => {
    const send = (bytes) => down.push(bytes) && link.send(bytes);
    const events = registry.accept({ send, close: () => link.close() });
    return { ...events, message: (bytes) => up.push(bytes) && events.message(bytes) };
  };
  const [a, b, c] = await seat(3, { name: 'Ada', data: HOSTILE });
  a.match.send({ type: 'add', n: 5 });
  a.match.chat('hello');
  b.match.setSpeed(2);
  b.match.pause();
  clock.run(500);
  b.match.resume();
  c.match.state.sum++;
  clock.run(1500);
  await join({ spectator: true });
  c.match.leave();
  clock.run(300);
  // The longest of each kind.
  const kinds = (frames) => [
    ...new Map(frames.toSorted((x, y) => x.length - y.length).map((each) => [each[0], each])).values(),
  ];
  return { up: kinds(up), down: kinds(down), commits };
}

const { up, down, commits } = await capture();
const stored = { log: concat(commits.map(encodeCommit)), meta: commits.findLast(({ meta }) => meta).meta };
const replay = new Uint8Array(readFileSync(new URL('../fixtures/format-1.lsr', import.meta.url)));
const some = Uint8Array.of(1, 2, 3);
const declarations = {
  move: { units: field.ids(50), x: field.fixed(-9, 9), queue: field.optional(field.bool()) },
  say: { words: field.list(field.string(9), 4), tone: field.enum(['calm', 'loud']) },
};
const codec = commandCodec(declarations);
const units = new Table({ hp: 'int16', x: 'float32' });
units.add({ hp: 3, x: 1.5 });
const simulation = createSimulation(frozen, { players: 2 });
simulation.step([{ type: 'spawn', player: 0, x: 1, hp: 9, fast: true }]);

/** For decoders that report bad bytes in their result. */
function rejected() {
  throw malformed('rejected');
}
const shaped = (shape, ...values) => [
  (bytes) => unpack(shape, bytes),
  values.map((value) => pack(shape, value)),
];
const HOLDER = { seat: 1, address: 'a', name: 'Ada', data: HOSTILE, engine: 'e', isRegistered: true };
const DECODERS = {
  'a hello': [readHello, up.filter(([kind]) => kind === 0)],
  'a message to a room': [(bytes) => unpack(toRoom, bytes), up],
  'a message to a peer': [(bytes) => unpack(toPeer, bytes), down],
  'a turn': [
    decodeTurn,
    [
      encodeTurn([
        { kind: 'refused', player: 1, reason: 'no' },
        { kind: 'end', reason: 'turns' },
      ]),
      ...commits.flatMap(({ turns }) => turns.filter((turn) => turn.length > 0)),
    ],
  ],
  'a transfer': shaped(
    transferMessage,
    { kind: 'get', id: 1, topic: 'snapshot', turn: 300, index: 2 },
    { kind: 'piece', id: 1, index: 0, size: 3, bytes: some },
  ),
  'a mesh message': shaped(
    meshMessage,
    { kind: 'bundle', turn: 9, commands: [some], requests: [{ kind: 'speed', percent: 200 }] },
    { kind: 'checksums', runId: 1, after: 5, sum: 7, checksums: [1, 2] },
  ),
  'a message to the signalling service': shaped(
    toService,
    {
      kind: 'register',
      version: 1,
      room: 'r',
      spectator: false,
      secret: 's',
      incarnation: 7,
      claim: 'new',
      role: 'guest',
      host: 'h',
    },
    { kind: 'restore', record: some, holders: [HOLDER] },
  ),
  'a message from the signalling service': shaped(
    fromService,
    { kind: 'mesh', record: some, holders: [HOLDER] },
    { kind: 'signal', peer: 'a', bytes: some },
  ),
  'a view': shaped(viewMessage, { kind: 'full', turn: 1, everyTurns: 1, view: some }),
  "a view's delta": [(bytes) => applyDelta(some, bytes, 4096), [Uint8Array.of(4, 6, 1, 9)]],
  payload: shaped(setupPayloadShape, { options: some, snapshot: some }),
  'a setup': shaped(setupRecord, commits[0].matchStart.setup),
  "a room's meta": [(bytes) => unpack(metaShape, bytes), [stored.meta]],
  'a value': [
    decodeValue,
    [HOSTILE, { units, map: new Map([[1, new Set(['a', -0.5])]]), some }].map((value) => encodeValue(value)),
  ],
  'a snapshot': [(bytes) => simulation.restore(bytes), [simulation.snapshot()]],
  'a command': [
    (bytes) => codec.decode(bytes, 0) ?? rejected(),
    [
      { type: 'move', units: [4, 5, 900], x: 7 },
      { type: 'say', words: ['__proto__', 'é'], tone: 'loud' },
    ].map(codec.encode),
  ],
  'a replay': [replayInfo, [replay]],
};

/** The file with one record changed, and its checks made good again. */
function withRecordEdited(file, place, splices) {
  const heads = [];
  for (let head = headAt(file, FIRST_RECORD); head; head = headAt(file, head.end)) heads.push(head);
  const head = heads[place % heads.length];
  const record = frame(head.kind, head.turn, head.count, edited(bodyOf(file, head), splices));
  return concat([file.subarray(0, head.start), record, file.subarray(head.end)]);
}

// Time is counted in bytes read, so that a slow machine cannot fail this and a fast one cannot hide a loop.
const readByte = Reader.prototype.byte;
let readsLeft = 0;
beforeEach(() => {
  Reader.prototype.byte = function () {
    if (readsLeft-- < 0) throw new Error('the decoder is over its budget of reads');
    return readByte.call(this);
  };
});
afterEach(() => {
  Reader.prototype.byte = readByte;
  expect({}.admin).toBeUndefined();
});

function expectNoBorrowedPrototype(value, seen = new Set()) {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || seen.has(value)) return;
  seen.add(value);
  if ('admin' in value && !Object.hasOwn(value, 'admin')) throw new Error('a prototype was set');
  for (const each of Object.values(value)) expectNoBorrowedPrototype(each, seen);
}

function checksum(inputs, decode, numRuns) {
  const outcomes = new Set();
  const property = fc.property(inputs, (bytes) => {
    const buffersBefore = process.memoryUsage().arrayBuffers;
    readsLeft = 1000 + 20 * bytes.length;
    try {
      expectNoBorrowedPrototype(decode(bytes));
      outcomes.add('value');
    } catch (error) {
      if (!(error instanceof LockstepError) || readsLeft < 0) throw error;
      outcomes.add('error');
    }
    readsLeft = Number.POSITIVE_INFINITY;
    return process.memoryUsage().arrayBuffers - buffersBefore < MAX_BUFFER_BYTES;
  });
  readsLeft = Number.POSITIVE_INFINITY;
  fc.assert(property, { seed: 1, numRuns: numRuns * Number(process.env.FUZZ_SCALE ?? 1) });
  expect([...outcomes].sort()).toEqual(['error', 'value']);
}

test.each(Object.entries(DECODERS))('any bytes as %s', (_, [decode, samples]) =>
  checksum(bytesNear(samples), decode, 500),
);

const forged = (file) =>
  fc.tuple(fc.nat(), edits).map(([place, splices]) => withRecordEdited(file, place, splices));

test('a replay with good checks around any contents', () => {
  checksum(forged(replay), (bytes) => verifyReplay(frozen, bytes).ok || rejected(), 100);
});

test('a stored room with any contents', () => {
  const restore = (kept) => void finish(Room.restore(finish(parseRecord(kept)).stored, {}, () => 0));
  checksum(forged(stored.log), (log) => restore({ ...stored, log }), 200);
});
