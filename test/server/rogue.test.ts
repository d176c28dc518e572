// Whatever one member of a room sends, only that member may suffer.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EVERYONE, REFEREE, ROOM, toRoom } from '../../engine/protocol/messages.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { transferMessage } from '../../engine/protocol/transfers.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { referee } from '../../match/referee.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { roomTransport } from '../../transport/transport.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';
import { edited, edits } from './mutations.ts';
import { helloOf } from './support.ts';

// Without the commands that end a match, which any player may rightly send.
const game = { ...ledger, turnMs: 100, commands: { add: ledger.commands.add } };
const SETTINGS = { game, timeoutMs: 2000, budgetMs: 2000 };

const number = fc.oneof(fc.nat(3), fc.nat(60), fc.constantFrom(255, 2 ** 31, 2 ** 40));
const junk = fc.uint8Array({ maxLength: 12 });
const kind = (name, fields = {}) => fc.record({ kind: fc.constant(name), ...fields });
const transfer = fc
  .oneof(
    kind('get', {
      id: number,
      topic: fc.constantFrom('setup', 'snapshot', 'evidence'),
      turn: number,
      index: number,
    }),
    kind('piece', { id: number, index: number, size: number, bytes: junk }),
    kind('none', { id: number }),
  )
  .map((message) => pack(transferMessage, message));
const onChannel = fc
  .tuple(fc.nat(4), fc.oneof(junk, transfer))
  .map(([tag, bytes]) => Uint8Array.of(tag, ...bytes));
const message = fc.oneof(
  {
    weight: 3,
    arbitrary: kind('bundle', {
      elapsedMs: number,
      busy: fc.boolean(),
      commands: fc.array(junk, { maxLength: 3 }),
      closes: number,
      checksums: fc.array(number, { maxLength: 2 }),
    }),
  },
  {
    weight: 3,
    arbitrary: kind('side', { peer: fc.constantFrom(0, 1, 2, 9, REFEREE, EVERYONE), bytes: onChannel }),
  },
  kind('side', { peer: fc.constant(ROOM), bytes: transfer }),
  kind('enter', { turn: number }),
  kind('delay', { ms: fc.constantFrom(0, 500, 8000) }),
  kind('speed', { percent: fc.constantFrom(10, 100, 800) }),
  kind('profile', { name: fc.string(), data: fc.jsonValue({ maxDepth: 1 }) }),
  kind('kick', { peer: fc.nat(2) }),
  ...['sitOut', 'pause', 'resume', 'revise', 'start'].map((name) => kind(name)),
);
const sent = fc.oneof(
  { weight: 12, arbitrary: message.map((each) => pack(toRoom, each)) },
  fc.tuple(message, edits).map(([each, splices]) => edited(pack(toRoom, each), splices)),
  junk,
);
/** The rogue is a real client whose frames are tampered with, so that it also gets deep into the protocol. */
const backup = fc.record({
  afterMs: fc.nat(300),
  act: fc.oneof(
    { weight: 5, arbitrary: fc.record({ insert: sent }) },
    fc.record({ garbleNext: edits }),
    fc.record({ reconnect: fc.constant(true) }),
  ),
});

async function play({ backups, lateness, refereed, spectator }) {
  const { network, clock, enter, join } = virtualTable({ game });
  const judge = refereed ? referee(game, { graceMs: 60_000 }) : undefined;
  const registry = new RoomRegistry(network.relay.machine, (hello) => ({ referee: judge?.forRoom(hello) }));
  network.relay.accept = (link) => registry.accept(link);
  const options = { ...SETTINGS, players: 3, vacant: [2], lateness, seed: 1 };
  const honest = await clock.until(Promise.all([0, 1].map((seat) => enter({ ...options, seat }))));
  const { room } = registry.rooms.get('r');

  const machine = network.machine({ rttMs: 20 });
  const dial = dialStream(machine, () => network.relay);
  let link = { send(_) {} };
  let garble = [];
  const transport = roomTransport((events) => {
    const own = dial(events);
    const send = (bytes) => {
      link = own;
      own.send(edited(bytes, garble.splice(0)));
    };
    return { send, close: () => own.close() };
  }, machine);
  await join({ game, transport, spectator }, machine);
  clock.run(300);

  let count = 0;
  for (const { afterMs, act } of backups) {
    if (act.insert) link.send(act.insert);
    else if (act.reconnect) machine.cut();
    else garble = [...act.garbleNext];
    for (const { match } of honest) match.send({ type: 'add', n: count });
    count++;
    clock.run(afterMs);
  }
  // Pausing, slowing and a long delay are any player's right, so the others undo them once the rogue has gone.
  machine.crash();
  clock.run(3000);
  honest[0].match.resume();
  honest[0].match.setSpeed(1);
  clock.run(10_000);
  const before = honest[0].match.turn;
  clock.run(1000);

  expect(room.closed, String(room.failure)).toBeUndefined();
  expect(commonHashes(honest).size).toBe(1);
  for (const { match, heard } of honest) {
    expect([match.ending, heard.reset, heard.refused]).toEqual([undefined, [], []]);
    expect(match.turn).toBeGreaterThan(before + 5);
    expect(heard.turn.flatMap(({ left }) => left).filter(({ player }) => player !== 2)).toEqual([]);
    const own = heard.turn.flatMap(({ commands }) =>
      commands.filter(({ player }) => player === match.player),
    );
    expect(own.map(({ n }) => n)).toEqual(Array.from({ length: count }, (_, n) => n));
  }
}

test('arbitrary and mutated frames from one member leave the others playing on one hash', async () => {
  const scenario = fc.record({
    backups: fc.array(backup, { minLength: 1, maxLength: 12, size: 'max' }),
    lateness: fc.constantFrom('wait', 'skip'),
    refereed: fc.boolean(),
    spectator: fc.constantFrom(false, false, false, true),
  });
  await fc.assert(fc.asyncProperty(scenario, play), {
    seed: 1,
    numRuns: 120 * Number(process.env.FUZZ_SCALE ?? 1),
  });
});

test('a second hello with JSON nested 16,000 deep costs only its sender', async () => {
  const nested = '['.repeat(16_000) + ']'.repeat(16_000);
  const hello = Buffer.from(pack(toRoom, { ...helloOf(), commands: 'x'.repeat(nested.length - 2) }));
  hello.write(nested, hello.indexOf('"xxx'));
  await play({ backups: [{ afterMs: 100, act: { insert: hello } }], lateness: 'wait' });
});
