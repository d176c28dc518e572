import { type KeyObject, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ServerOptions, type WebSocket, WebSocketServer } from 'ws';
import { readHello } from '../../engine/protocol/messages.ts';
import { refuse } from '../../engine/room/member.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { AddressCounts } from '../limits.ts';
import { isStale, type Rooms, roomMoved, unavailable } from '../rooms/rooms.ts';
import { LEASE_MS } from '../stores/redis-store.ts';
import { type Owner, sha256 } from '../stores/store.ts';
import { clientAddress } from './address.ts';
import { ADDRESS_HEADER, KEY_HEADER, type Piped, pipe } from './pipe.ts';
import { SocketLink } from './socket-link.ts';
import { checkToken } from './tokens.ts';

const CLOSE_MS = 5000;
/** Pieces of one message. Nothing is charged for a message until it is whole. */
const MAX_FRAGMENTS = 64;
/** From a hello to its room: the token, the store, and the lease of a dead owner. */
const PLACING_MS = 8000;
/** A dead owner's lease ends within this. */
const OWNER_WAIT_MS = LEASE_MS + 500;
const OWNER_RETRY_MS = 150;

export interface AdmissionOptions {
  readonly origins: ReadonlySet<string> | undefined;
  readonly tokenKey: KeyObject | undefined;
  readonly proxies: number;
  /** What other relays show when they pipe a connection here. */
  readonly key: string;
}

export function answer(stream: Duplex, status: number): void {
  stream.on('error', () => stream.destroy());
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  stream.end(head, () => stream.destroy());
}

/** Admission: takes a connection from its upgrade to its room, here or on another relay. */
export class Admission {
  private readonly sockets: WebSocketServer;
  private readonly connections = new AddressCounts();
  private readonly links = new Set<SocketLink>();

  constructor(
    private readonly rooms: Rooms,
    private readonly options: AdmissionOptions,
    private readonly context: Context,
  ) {
    this.sockets = new WebSocketServer({
      noServer: true,
      perMessageDeflate: false,
      maxPayload: context.limits.frameBytes,
      maxFragments: MAX_FRAGMENTS,
      closeTimeout: CLOSE_MS,
    } as ServerOptions);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { headers } = request;
    const isPiped = headers[KEY_HEADER] !== undefined;
    const address = isPiped ? String(headers[ADDRESS_HEADER]) : clientAddress(request, this.options.proxies);
    const obstacle = this.obstacle(request, address);
    if (obstacle) {
      this.noteRefusal(obstacle.code, address);
      answer(stream, obstacle.status);
      return;
    }
    this.sockets.handleUpgrade(request, stream, head, (socket) =>
      this.accept(socket, stream, address, isPiped),
    );
  }

  /** Lets what was sent leave, for `graceMs` at most. */
  async close(graceMs: number): Promise<void> {
    const closed = once(this.sockets, 'close');
    this.sockets.close();
    for (const link of this.links) link.hangUp();
    const timer = setTimeout(() => {
      for (const socket of this.sockets.clients) socket.terminate();
    }, graceMs);
    await closed;
    clearTimeout(timer);
  }

  private obstacle(
    { headers }: IncomingMessage,
    address: string,
  ): { status: number; code: string } | undefined {
    const { limits } = this.context;
    const { origins, key } = this.options;
    const shown = headers[KEY_HEADER];
    if (shown !== undefined && !timingSafeEqual(Buffer.from(sha256(String(shown))), Buffer.from(sha256(key))))
      return { status: 403, code: 'relay-key' };
    // Only browsers send an origin, and only they cannot lie about it.
    if (origins && headers.origin !== undefined && !origins.has(headers.origin))
      return { status: 403, code: 'origin' };
    if (this.links.size >= limits.connections) return { status: 503, code: 'connections' };
    if (this.connections.of(address) >= limits.connectionsPerAddress)
      return { status: 429, code: 'connections-per-address' };
    return undefined;
  }

  private accept(socket: WebSocket, stream: Duplex, address: string, isPiped: boolean): void {
    const { limits, metrics } = this.context;
    const link = new SocketLink(socket, stream, this.context, () => {
      clearTimeout(timer);
      this.links.delete(link);
      this.connections.add(address, -1);
      metrics.counts.connections--;
    });
    this.links.add(link);
    this.connections.add(address, 1);
    metrics.counts.connections++;
    const turnAway = (error: unknown): void => this.turnAway(link, address, error);
    let timer = setTimeout(
      () => turnAway(unavailable(`no hello came within ${limits.helloMs} ms`)),
      limits.helloMs,
    );
    link.listen({
      close() {},
      message: (hello) => {
        link.hold();
        clearTimeout(timer);
        timer = setTimeout(() => turnAway(unavailable('the room could not be opened in time')), PLACING_MS);
        this.admit({ link, address, hello }, isPiped)
          .catch(turnAway)
          .finally(() => clearTimeout(timer));
      },
    });
  }

  private async admit(connection: Piped, isPiped: boolean): Promise<void> {
    const { link, address } = connection;
    const hello = readHello(connection.hello);
    const { tokenKey } = this.options;
    const pass = tokenKey ? await checkToken(hello, tokenKey) : { hello, returnsOnly: false };
    const arrival = { ...pass, link, address, heardAtMs: performance.now() };
    for (let silent: Owner | undefined; ; await sleep(OWNER_RETRY_MS)) {
      const owner = await this.rooms.place(arrival);
      if (!owner) return;
      // A piped connection is never piped on, so two relays cannot pass one back and forth.
      if (isPiped || (silent && silent.key !== owner.key && isStale(arrival))) throw roomMoved();
      const cause = await pipe(connection, owner, this.context);
      if (cause === undefined) return;
      silent = owner;
      if (performance.now() - arrival.heardAtMs < OWNER_WAIT_MS) continue;
      this.context.log.warn({ room: hello.room, owner: owner.url, cause }, "cannot reach a room's relay");
      throw unavailable('the relay that runs this room does not answer');
    }
  }

  private turnAway(link: SocketLink, address: string, error: unknown): void {
    const isRefusal = error instanceof LockstepError;
    if (!isRefusal) this.context.log.error({ err: error }, 'admission failed');
    const { code, message } = isRefusal
      ? error
      : { code: 'room-failed', message: 'the room could not be opened' };
    this.noteRefusal(code, address);
    refuse(link, code, message);
  }

  private noteRefusal(code: string, address: string): void {
    this.context.metrics.refusals.inc({ code });
    // Anyone can cause these, so they must not fill the log.
    this.context.log.debug({ code, address }, 'connection refused');
  }
}
