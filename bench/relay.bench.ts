// Needs redis-server.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RelayOptions } from 'lockstep-rts/server';
import { createClient } from 'redis';
import { encodeTurn } from '../engine/protocol/log.ts';
import { RoomRegistry } from '../engine/room/registry.ts';
import { TAIL_MS } from '../engine/room/session/log-tail.ts';
import { checksumRecords, startRecords, turnRecords } from '../replay/format/records.ts';
import { parseRecord } from '../server/stores/stored-log.ts';
import { finish } from '../sim/world.ts';
import { startRedis } from '../test/server/redis-server.ts';
import { VirtualClock } from '../testkit/network/virtual-clock.ts';
import { dialMemory } from '../transport/relay/local-relay.ts';
import { heldBytes, type Row, race } from './measure.ts';
import { PLAYERS, startHost } from './relay/host.ts';
import { dialHost, Load } from './relay/load.ts';
import { Seat, TURN_MS } from './relay/seat.ts';

const MATCHES = 60;
/** Until the compiler has finished, whose threads count as CPU too. */
const WARM_MS = 6000;
const MEASURE_MS = 4000;

/** `otherCpu` reads the CPU time of a second process that the store uses. */
async function underLoad(options: RelayOptions | 'bare', otherCpu = async () => 0) {
  const host = await startHost(options);
  const idleBytes = await host.heldBytes();
  const load = new Load(host);
  await load.growTo(MATCHES);
  await sleep(WARM_MS);
  const otherBefore = await otherCpu();
  const { cpuMicros } = await load.measure(MEASURE_MS);
  const otherMicros = ((await otherCpu()) - otherBefore) / ((MATCHES * PLAYERS * MEASURE_MS) / TURN_MS);
  const roomBytes = ((await host.heldBytes()) - idleBytes) / MATCHES;
  await load.stop();
  return { cpuMicros, otherMicros, roomBytes };
}

async function onFiles() {
  const data = mkdtempSync(join(tmpdir(), 'lockstep-bench-'));
  return underLoad({ data }).finally(() => rmSync(data, { recursive: true }));
}

async function onRedis() {
  const { url, stop } = await startRedis();
  const client = await createClient({ url }).connect();
  const cpu = async (): Promise<number> =>
    [...(await client.info('cpu')).matchAll(/used_cpu_(?:sys|user):([\d.]+)/g)].reduce(
      (sum, [, seconds]) => sum + Number(seconds) * 1e6,
      0,
    );
  return underLoad({ redis: url }, cpu).finally(() => {
    client.destroy();
    stop();
  });
}

/** What a room has grown by once its tail of turns is full, on virtual time and without sockets. */
async function tailBytes(): Promise<number> {
  const rooms = 20;
  const clock = new VirtualClock();
  const registry = new RoomRegistry(clock);
  const dial = dialMemory(
    (link) => registry.accept(link),
    (job) => clock.after(0, job),
  );
  const seats = Array.from(
    { length: rooms * PLAYERS },
    (_, index) => new Seat(dial, `room-${index % rooms}`, Math.floor(index / rooms), PLAYERS),
  );
  await clock.until(Promise.all(seats.map(({ started }) => started)));
  const youngBytes = heldBytes();
  for (let turn = 0; turn < (1.1 * TAIL_MS) / TURN_MS; turn++) {
    for (const seat of seats) seat.play();
    clock.run(TURN_MS);
  }
  const oldBytes = heldBytes();
  registry.close('ended');
  return (oldBytes - youngBytes) / rooms;
}

/** The heap after a warm-up, and after 10,000 more rooms have each started, played a turn and closed. */
async function churn(): Promise<number[]> {
  const host = await startHost({});
  let next = 0;
  const openAndClose = async (through: number): Promise<void> => {
    while (next < through) {
      const seat = new Seat(dialHost(host.url), `room-${next++}`, 0, 1);
      await seat.started;
      await new Promise((resolve) => {
        seat.onTurn = resolve;
        seat.play();
      });
      seat.send({ kind: 'leave' });
      seat.link.close();
    }
  };
  const heaps: number[] = [];
  for (const through of [1000, 11_000]) {
    await Promise.all(Array.from({ length: 32 }, () => openAndClose(through)));
    await sleep(200);
    heaps.push(await host.heldBytes());
  }
  await host.stop();
  return heaps;
}

/** The time to read an hour's log back, in which half of the turns hold a command. */
function recallMs(): number {
  const identity = { game: 'load', version: '1', turnMs: TURN_MS, commands: {} };
  const seating = { seed: 1, players: PLAYERS, vacant: [], playerData: [] };
  const turns = [encodeTurn([]), encodeTurn([{ kind: 'command', player: 0, bytes: new Uint8Array(12) }])];
  const records = [startRecords({ ...identity, ...seating, options: new Uint8Array(1) })];
  for (let turn = 0; turn < 3_600_000 / TURN_MS; turn++)
    records.push(turnRecords(turn, [turns[turn % 2]]), checksumRecords(turn, [turn]));
  const kept = { log: Buffer.concat(records), meta: new Uint8Array(0) };
  return race([() => finish(parseRecord(kept))], { rounds: 1 })[0];
}

export default async function bench(): Promise<Row[]> {
  // Side by side, so that the machine's noise falls on both alike.
  const [bare, memory] = await Promise.all([underLoad('bare'), underLoad({})]);
  const [files, redis] = await Promise.all([onFiles(), onRedis()]);
  const [before, after] = await churn();
  const cpu = (what: string, ours: number): Row => ({
    what,
    unit: 'µs',
    ours,
    against: 'no store',
    theirs: memory.cpuMicros,
  });
  return [
    {
      ...cpu(`Relay CPU a message in and out, ${MATCHES} matches of ${PLAYERS}`, memory.cpuMicros),
      against: 'bare ws broadcast',
      theirs: bare.cpuMicros,
      target: 'at most 1.3×',
      met: memory.cpuMicros <= 1.3 * bare.cpuMicros,
    },
    cpu('The same with --data', files.cpuMicros),
    cpu('The same with --redis, in the relay', redis.cpuMicros),
    cpu('The same with --redis, in Redis', redis.otherMicros),
    { what: "Reading an hour's match back from a store", unit: 'ms', ours: recallMs() },
    {
      what: `Heap a young room, with its ${PLAYERS} sockets and a share of the compiled code`,
      unit: 'kB',
      ours: memory.roomBytes / 1000,
      against: 'bare ws broadcast',
      theirs: bare.roomBytes / 1000,
    },
    {
      what: 'More heap a room, once it holds its full two minutes of turns',
      unit: 'kB',
      ours: (await tailBytes()) / 1000,
    },
    {
      what: 'Relay heap after 10,000 rooms opened and closed',
      unit: 'MB',
      ours: after / 1e6,
      against: 'before them',
      theirs: before / 1e6,
      target: 'flat: under 100 B a room',
      met: after - before < 100 * 10_000,
    },
  ];
}
