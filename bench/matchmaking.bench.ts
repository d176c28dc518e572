// Quick match while a relay dies, and what a poll of the room list costs: real processes and sockets, on loopback.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { listRooms, openLobby, webSocket } from 'lockstep-rts';
import { WebSocket } from 'ws';
import { startRedis } from '../test/server/redis-server.ts';
import { ledger } from '../test/support/ledger.ts';
import { PLAYERS, quickCrowd } from '../test/support/quick-crowd.ts';
import { quantile, type Row } from './measure.ts';
import { type Host, startHost } from './relay/host.ts';

const CLIENTS = 1000;
const ARRIVAL_MS = 5000;
const LISTED = 500;
const POLLERS = 200;
const POLLS = 8;
const PAGE_ROOMS = 50;
const LISTING = { title: 'No rush, ten minutes', map: 'isle' };
/** About the size of a page. */
const PAGE_BYTES = PAGE_ROOMS * 70;

async function crowdRows(): Promise<Row[]> {
  const calm = await quickCrowd(CLIENTS, ARRIVAL_MS);
  const rows: Row[] = [];
  for (const victim of ['matchmaker', 'other'] as const) {
    const { inFullMatches, waitsMs, errors, wasKilled } = await quickCrowd(CLIENTS, ARRIVAL_MS, victim);
    for (const error of new Set(errors)) console.error(error);
    const killed = victim === 'matchmaker' ? 'the relay that runs the queues' : 'the other relay';
    rows.push(
      {
        what: `Of 1,000 clients, in exactly one full match of ${PLAYERS} when ${killed} is killed`,
        unit: '',
        ours: inFullMatches,
        against: 'no kill',
        theirs: calm.inFullMatches,
        target: 'all',
        met: wasKilled && inFullMatches === CLIENTS,
      },
      ...[0.5, 1].map((fraction) => ({
        what: `Their ${fraction === 1 ? 'longest' : 'median'} wait for it`,
        unit: 'ms',
        ours: quantile(waitsMs, fraction),
        against: 'no kill',
        theirs: quantile(calm.waitsMs, fraction),
      })),
    );
  }
  return rows;
}

/** The host's CPU for each call, when each of these is called once a second. The first round warms up. */
async function microsEach(host: Host, calls: (() => Promise<unknown>)[]): Promise<number> {
  const round = (): Promise<unknown> =>
    Promise.all([sleep(1000), ...calls.map((call, n) => sleep((n * 900) / calls.length).then(call))]);
  await round();
  const before = await host.cpuMicros();
  for (let poll = 0; poll < POLLS; poll++) await round();
  return ((await host.cpuMicros()) - before) / (POLLS * calls.length);
}

/** The least that a poll could cost: one message in, and a ready-made page out. */
async function floorMicros(): Promise<number> {
  const host = await startHost({ replyBytes: PAGE_BYTES });
  const sockets = Array.from({ length: POLLERS }, () => new WebSocket(host.url));
  await Promise.all(sockets.map((socket) => once(socket, 'open')));
  const poll = (socket: WebSocket) => (): Promise<unknown> => {
    socket.send(Buffer.alloc(20));
    return once(socket, 'message');
  };
  const micros = await microsEach(host, sockets.map(poll));
  for (const socket of sockets) socket.terminate();
  await host.stop();
  return micros;
}

/** The rooms are on one relay and the pollers on another, whose CPU then holds nothing but the list. */
async function pollRow(): Promise<Row> {
  const redis = await startRedis();
  const [withRooms, polled] = await Promise.all([0, 1].map(() => startHost({ redis: redis.url })));
  const lobbies = [];
  for (let n = 0; n < LISTED; n++) {
    const transport = webSocket(withRooms.url);
    lobbies.push(await openLobby(ledger, { transport, room: `room ${n}`, listed: true, listing: LISTING }));
  }
  const poll = () => {
    const transport = webSocket(polled.url);
    return async (): Promise<void> => {
      const page = await listRooms(ledger, { transport, started: false, limit: PAGE_ROOMS });
      if (page.length !== PAGE_ROOMS) throw new Error(`a page has ${page.length} rooms`);
    };
  };
  const ours = await microsEach(polled, Array.from({ length: POLLERS }, poll));
  for (const lobby of lobbies) lobby.leave();
  await Promise.all([withRooms.stop(), polled.stop()]);
  redis.stop();
  return {
    what: `Relay CPU a page of ${PAGE_ROOMS} of another relay's ${LISTED} rooms, ${POLLERS} clients polling each second`,
    unit: 'µs',
    ours,
    against: 'bare ws sending as many bytes',
    theirs: await floorMicros(),
  };
}

export default async function bench(): Promise<Row[]> {
  return [...(await crowdRows()), await pollRow()];
}
