import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { hostname } from 'node:os';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Registry } from 'prom-client';
import { systemClock } from '#platform';
import { refereesOf } from '../engine/room/referees.ts';
import type { RoomAdmin } from '../engine/room/reports/room-info.ts';
import { wholeNumber } from '../sim/errors.ts';
import { isLoopback } from './connections/address.ts';
import { Admission, answer } from './connections/admission.ts';
import { listening, listeningSoon, locate } from './connections/listening.ts';
import { tokenKey } from './connections/tokens.ts';
import { type Context, guardedLogger } from './context.ts';
import { datagramsOn } from './datagrams/datagram-client.ts';
import { DatagramPort } from './datagrams/datagram-port.ts';
import { checkDatagrams } from './datagrams/options.ts';
import { limitsFrom } from './limits.ts';
import { Matchmaking } from './matchmaking/matchmaking.ts';
import { Metrics } from './metrics.ts';
import { checkRelayOptions, originOf, type RelayOptions } from './options.ts';
import { ReportSender } from './reports/report-sender.ts';
import { interruptible } from './rooms/referee-guard.ts';
import { RelayAdmin } from './rooms/room-admin.ts';
import { Rooms } from './rooms/rooms.ts';
import { fileStore } from './stores/file-store.ts';
import { redisStore } from './stores/redis-store.ts';
import { memoryStore, type Owner, type Store } from './stores/store.ts';

/**
 * How many connections may wait to be accepted. A whole crowd may reconnect at once, which overflows Node's default
 * of 511, and each client beyond that then waits a second for TCP to try again.
 */
const ACCEPT_BACKLOG = 4096;

/** A running relay. */
export interface Relay extends RoomAdmin {
  /** For `webSocket(url)` on this machine. */
  readonly url: string;
  readonly port: number;
  /** The UDP port, if it takes datagrams. */
  readonly datagramPort?: number;
  /** False while its store fails, and once it is closing. */
  readonly healthy: boolean;
  /** Its metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
  /** Hands stored rooms over, ends the others, and stops. A `server` that you passed stays open. */
  close(): Promise<void>;
}

/** How long closing waits for the store, and for peers to hang up. */
const CLOSE_GRACE_MS = 2000;

function openStore(
  { data, redis }: RelayOptions,
  self: () => Owner,
  context: Context,
): Promise<Store> | Store {
  if (redis !== undefined) return redisStore(redis, self, context);
  return data === undefined ? memoryStore(context) : fileStore(data, context);
}

async function openStoreAndReports(
  options: RelayOptions,
  self: () => Owner,
  context: Context,
): Promise<{ store: Store; reports?: ReportSender }> {
  const store = await openStore(options, self, context);
  if (!options.onEnd) return { store };
  const outbox = await store.openOutbox?.().catch((error) => store.close().then(() => Promise.reject(error)));
  // A fault in the program's own hook must be seen, also where the relay has no log.
  const print = (fields: object, message: string): void => console.error(`lockstep-rts: ${message}`, fields);
  const log = options.logger ? context.log : { ...context.log, warn: print, error: print };
  return { store, reports: new ReportSender(options.onEnd, outbox, { ...context, log }) };
}

const pathOf = (request: IncomingMessage): string | undefined => request.url?.split('?')[0];

async function serveStatus(relay: Relay, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const reply = (status: number, body: string, type = 'text/plain'): void => {
    response.writeHead(status, { 'content-type': type, 'cache-control': 'no-store' }).end(body);
  };
  const path = pathOf(request);
  if (path === '/metrics') reply(200, await relay.metrics(), Registry.PROMETHEUS_CONTENT_TYPE);
  else if (path !== '/healthz') reply(404, 'This is a lockstep-rts relay. Connect with webSocket(url).\n');
  else if (relay.healthy) reply(200, 'ok\n');
  else reply(503, 'unavailable\n');
}

/** Starts a relay: a WebSocket server that seals turns for many rooms. It listens on loopback by default. */
export async function startRelay(options: RelayOptions = {}): Promise<Relay> {
  checkRelayOptions(options);
  const { host = '127.0.0.1', path = '', origins, tokenSecret, tokenAudience: audience } = options;
  const port = wholeNumber('port', options.port ?? 8080, 0, 65_535);
  const proxies = wholeNumber('proxies', options.proxies ?? 0, 0, 16);
  const { datagrams } = options;
  if (datagrams) checkDatagrams(datagrams, proxies);
  const limits = limitsFrom(options.limits ?? {}, !options.server && proxies === 0 && isLoopback(host));
  const log = guardedLogger(options.logger);
  const metrics = new Metrics();
  const context: Context = { clock: systemClock, limits, metrics, log };
  const { seatsByUser = false, onEnd } = options;
  const users = { seatsByUser, checksUsers: seatsByUser || Boolean(onEnd) };
  const referees = refereesOf(options.referee);
  const policy = {
    origins: origins && new Set(origins.map(originOf)),
    tokens: tokenSecret === undefined ? undefined : { key: tokenKey(tokenSecret), audience, ...users },
    proxies,
    key: randomUUID(),
  };

  const timeouts = { headersTimeout: limits.helloMs, requestTimeout: limits.helloMs };
  const server =
    options.server ??
    createServer({ ...timeouts, connectionsCheckingInterval: 1000 }, (request, response) =>
      serveStatus(relay, request, response),
    );
  const self = (): Owner => ({
    url: options.advertise ?? locate(server, path, hostname()).url,
    key: policy.key,
  });
  const udp = datagrams && (await DatagramPort.open(datagrams, options.server ? undefined : host));
  const { store, reports } = await openStoreAndReports(options, self, context).catch(async (error) => {
    await udp?.close();
    throw error;
  });
  const rooms = new Rooms(store, referees && interruptible(referees), context, reports);
  const admin = new RelayAdmin(rooms, store, context);
  const addDatagrams = udp && datagramsOn(udp, datagrams.address, context);
  const matchmaking = new Matchmaking(store, rooms.list, context);
  const admission = new Admission(rooms, matchmaking, { ...policy, addDatagrams, admin }, context);
  const upgrade = (request: IncomingMessage, stream: Duplex, head: Buffer): void => {
    if (!path || pathOf(request) === path) admission.upgrade(request, stream, head);
    else if (server.listenerCount('upgrade') === 1) answer(stream, 404);
  };

  let closing: Promise<void> | undefined;
  let address: { url: string; port: number } | undefined;
  const ownAddress = (): { url: string; port: number } => (address ??= locate(server, path, 'localhost'));
  const close = async (): Promise<void> => {
    if (!options.server && server.listening) {
      // Remember the address now: a closed server has none, and the caller may still read `url`.
      ownAddress();
      server.close();
    }
    const stopped = Promise.all([rooms.close().then(() => reports?.flush()), matchmaking.close()]);
    const handedOver = Promise.race([stopped, sleep(CLOSE_GRACE_MS, undefined, { ref: false })]);
    await Promise.all([handedOver, admission.close(CLOSE_GRACE_MS)]);
    reports?.stop();
    await udp?.close();
    server.off('upgrade', upgrade);
    if (!options.server) server.closeAllConnections();
    await store.close();
  };
  const relay: Relay = {
    get url() {
      return ownAddress().url;
    },
    get port() {
      return ownAddress().port;
    },
    datagramPort: udp?.port,
    get healthy() {
      return !closing && store.isUp && metrics.counts.failingRooms === 0;
    },
    rooms: () => admin.rooms(),
    closeRoom: (room, message) => admin.closeRoom(room, message),
    metrics: () => metrics.registry.metrics(),
    close: () => (closing ??= close()),
  };

  server.on('upgrade', upgrade);
  try {
    await (options.server ? listeningSoon(server) : listening(server.listen(port, host, ACCEPT_BACKLOG)));
  } catch (error) {
    await relay.close();
    throw error;
  }
  // Running out of file descriptors, for one, must not stop the matches that are under way.
  if (!options.server)
    server.on('error', ({ message }) => log.error({ cause: message }, 'cannot accept a connection'));
  const admits = policy.tokens ? 'join tokens are required' : 'no join token is required';
  log.info(
    { tokensRequired: policy.tokens !== undefined, audience, datagramPort: udp?.port },
    `relay started; ${admits}`,
  );
  return relay;
}
