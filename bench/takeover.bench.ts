// A relay takes over many long matches at once, as when its neighbour dies, and must keep serving meanwhile.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { joinMatch, referee } from 'lockstep-rts';
import { type RelayOptions, startRelay } from 'lockstep-rts/server';
import { createClient } from 'redis';
import { WebSocket } from 'ws';
import { PROTOCOL_VERSION, toPeer, toRoom } from '../engine/protocol/messages.ts';
import { pack, unpack } from '../engine/protocol/shape.ts';
import { RoomRegistry } from '../engine/room/registry.ts';
import skirmish from '../examples/skirmish/index.ts';
import { joinRequest } from '../match/request.ts';
import { guardedLogger } from '../server/context.ts';
import { limitsFrom } from '../server/limits.ts';
import { Metrics } from '../server/metrics.ts';
import { fileStore } from '../server/stores/file-store.ts';
import { redisStore } from '../server/stores/redis-store.ts';
import { roomKey, type Store, sha256 } from '../server/stores/store.ts';
import { encodeCommit } from '../server/stores/stored-log.ts';
import { startRedis } from '../test/server/redis-server.ts';
import { VirtualNetwork } from '../testkit/network/virtual-network.ts';
import { systemClock } from '../transport/platform/node.ts';
import type { Row } from './measure.ts';

const ROOMS = Array.from({ length: 50 }, (_, index) => `room-${index}`);
/** An hour, and then nearly all the time to the referee's next snapshot, which is the worst case. */
const TURNS = 72_290;
const UNITS = 500;
const LIMIT_MS = 100;
const context = {
  clock: systemClock,
  limits: limitsFrom({ storedRoomMs: 3_600_000 }, true),
  metrics: new Metrics(),
  log: guardedLogger(undefined),
};

interface Played {
  readonly secret: string;
  readonly writes: { records: Uint8Array; meta?: Uint8Array }[];
  snapshot: Uint8Array;
}

/** Plays a refereed match on virtual time, and keeps all that its room gave the store. */
async function play(): Promise<Played> {
  const network = new VirtualNetwork();
  const { clock } = network;
  const { machine } = network.relay;
  const kept = { writes: [] as Played['writes'], snapshot: new Uint8Array(0) as Uint8Array };
  const registry: RoomRegistry = new RoomRegistry(machine, (hello) => ({
    secretHash: sha256,
    referee: referee(skirmish, { graceMs: 60_000 }).forRoom(hello),
    storeSnapshot: (snapshot) => Object.assign(kept, { snapshot }),
    commit(commit) {
      kept.writes.push({ records: encodeCommit(commit), meta: commit.meta });
      machine.after(0, () => registry.rooms.get('r')?.committed());
    },
  }));
  network.relay = { machine, accept: (link) => registry.accept(link) };
  const options = { units: UNITS, endless: true };
  const room = { room: 'r', players: 2, vacant: [1], seed: 1, options, timeoutMs: 600_000 };
  const match = await clock.until(joinMatch(skirmish, { transport: network.transport(), ...room }));
  match.on('turn', ({ turn }) => turn % 4 === 0 && match.send({ type: 'stop', units: [turn % UNITS] }));
  clock.run(Number.POSITIVE_INFINITY, () => match.turn === TURNS);
  return { ...kept, secret: match.secret };
}

async function write(
  store: Store,
  room: string,
  writes: Played['writes'],
  snapshot: Uint8Array,
): Promise<void> {
  const acquired = await store.acquire(room, () => {});
  if (!('lease' in acquired)) throw new Error(`${room} is taken`);
  const { lease } = acquired;
  let offset = 0;
  for (const { records, meta } of writes) {
    await lease.write?.(offset, records, meta);
    offset += records.length;
  }
  await lease.writeSnapshot?.(snapshot);
  await lease.release();
}

/** Says hello until the room answers with `start`, as a client does. */
async function comeBack(url: string, room: string, secret: string): Promise<WebSocket> {
  const { hello } = joinRequest(skirmish, { room, secret });
  for (;;) {
    const socket = new WebSocket(url);
    await once(socket, 'open');
    socket.send(pack(toRoom, { ...hello, kind: 'hello', protocol: PROTOCOL_VERSION, clockMs: 0 }));
    const isBack = await new Promise((resolve, reject) => {
      socket.on('message', (bytes: Buffer) => {
        const message = unpack(toPeer, bytes);
        if (message.kind === 'start') resolve(true);
        else if (message.kind === 'refusal' && message.code === 'unavailable') resolve(false);
        else if (message.kind === 'refusal') reject(new Error(message.message));
      });
    });
    if (isBack) return socket;
  }
}

async function takeOver(what: string, options: RelayOptions, secret: string): Promise<Row[]> {
  const relay = await startRelay({
    port: 0,
    limits: { storedRoomMs: context.limits.storedRoomMs },
    ...options,
  });
  const startedAtMs = performance.now();
  let [tickedAtMs, blockedMs] = [startedAtMs, 0];
  const watch = setInterval(() => {
    blockedMs = Math.max(blockedMs, performance.now() - tickedAtMs);
    tickedAtMs = performance.now();
  }, 1);
  const sockets = await Promise.all(ROOMS.map((room) => comeBack(relay.url, room, secret)));
  const seconds = (performance.now() - startedAtMs) / 1000;
  clearInterval(watch);
  await relay.close();
  for (const socket of sockets) socket.terminate();
  return [
    {
      what: `Longest block of the event loop while taking over ${ROOMS.length} hour-old matches, ${what}`,
      unit: 'ms',
      ours: blockedMs,
      target: `under ${LIMIT_MS} ms`,
      met: blockedMs < LIMIT_MS,
    },
    { what: 'Until the last of them is back', unit: 's', ours: seconds },
  ];
}

async function withAndWithoutReferee(store: string, options: RelayOptions, secret: string): Promise<Row[]> {
  return [
    ...(await takeOver(store, options, secret)),
    ...(await takeOver(`${store}, refereed`, { ...options, referee: referee(skirmish) }, secret)),
  ];
}

async function fromFiles({ writes, snapshot, secret }: Played): Promise<Row[]> {
  const data = mkdtempSync(join(tmpdir(), 'lockstep-bench-'));
  try {
    const store = await fileStore(data, context);
    const records = Buffer.concat(writes.map(({ records }) => records));
    const meta = writes.findLast((each) => each.meta)?.meta;
    for (const room of ROOMS) await write(store, room, [{ records, meta }], snapshot);
    await store.close();
    return await withAndWithoutReferee('from files', { data }, secret);
  } finally {
    rmSync(data, { recursive: true });
  }
}

/** One room is written a commit at a time, as a relay does, and Redis copies it for the others. */
async function fromRedis({ writes, snapshot, secret }: Played): Promise<Row[]> {
  const redis = await startRedis();
  try {
    const store = await redisStore(redis.url, () => ({ url: '', key: '' }), context);
    await write(store, ROOMS[0], writes, snapshot);
    await store.close();
    const client = await createClient({ url: redis.url }).connect();
    const keyOf = (room: string, suffix: string): string => `lockstep:{${roomKey(room)}}${suffix}`;
    for (const room of ROOMS.slice(1))
      for (const suffix of ['', ':log']) await client.copy(keyOf(ROOMS[0], suffix), keyOf(room, suffix));
    client.destroy();
    return await withAndWithoutReferee('from Redis', { redis: redis.url }, secret);
  } finally {
    await redis.stop();
  }
}

export default async function bench(): Promise<Row[]> {
  const played = await play();
  return [...(await fromFiles(played)), ...(await fromRedis(played))];
}
