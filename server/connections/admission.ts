import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type ServerOptions, type WebSocket, WebSocketServer } from 'ws';
import { readMatchmaking } from '../../engine/matchmaking/messages.ts';
import { readHello } from '../../engine/protocol/messages.ts';
import { refuseWith } from '../../engine/room/member.ts';
import { LockstepError } from '../../sim/errors.ts';
import { readRegister } from '../../transport/signalling/messages.ts';
import type { Context } from '../context.ts';
import type { AddDatagrams } from '../datagrams/datagram-client.ts';
import { AddressCounts } from '../limits.ts';
import { checkGrant } from '../matchmaking/grants.ts';
import type { Matchmaking } from '../matchmaking/matchmaking.ts';
import { unavailable } from '../rooms/join-attempt.ts';
import { ADMIN_HEADER, type RelayAdmin } from '../rooms/room-admin.ts';
import type { Rooms } from '../rooms/rooms.ts';
import { type PipeTo, routeToRoom } from '../rooms/routing.ts';
import { sha256 } from '../stores/store.ts';
import { clientAddress } from './address.ts';
import { ADDRESS_HEADER, KEY_HEADER, type PendingConnection, type PipedLink, pipe } from './pipe.ts';
import { SocketLink } from './socket-link.ts';
import { isNewSpectator, SpectatorQueue } from './spectator-queue.ts';
import { checkToken, type TokenPolicy } from './tokens.ts';

const CLOSE_MS = 5000;
/** Fragments of one WebSocket message. The rate limits see only whole messages, so this needs its own limit. */
const MAX_FRAGMENTS = 64;
/** How long a hello may wait for its room: for the token check, the store, and a dead owner's lease to end. */
const PLACING_MS = 8000;

export interface AdmissionOptions {
  readonly origins: ReadonlySet<string> | undefined;
  readonly tokens: TokenPolicy | undefined;
  readonly proxies: number;
  /** What other relays show when they pipe a connection here. */
  readonly key: string;
  readonly admin: RelayAdmin;
  /** Set if the relay takes datagrams. */
  readonly addDatagrams?: AddDatagrams;
}

export function answer(stream: Duplex, status: number): void {
  stream.on('error', () => stream.destroy());
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  stream.end(head, () => stream.destroy());
}

/** Takes a connection from its upgrade to its room, here or on another relay. */
export class Admission {
  private readonly sockets: WebSocketServer;
  private readonly connections = new AddressCounts();
  private readonly links = new Set<SocketLink>();
  private readonly spectators = new SpectatorQueue();

  constructor(
    private readonly rooms: Rooms,
    private readonly matchmaking: Matchmaking,
    private readonly options: AdmissionOptions,
    private readonly context: Context,
  ) {
    this.sockets = new WebSocketServer({
      noServer: true,
      perMessageDeflate: false,
      // A link answers pings itself, so that unread pongs count towards its backlog.
      autoPong: false,
      maxPayload: context.limits.frameBytes,
      maxFragments: MAX_FRAGMENTS,
      closeTimeout: CLOSE_MS,
    } as ServerOptions);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { headers } = request;
    const isPiped = headers[KEY_HEADER] !== undefined;
    const address = isPiped ? String(headers[ADDRESS_HEADER]) : clientAddress(request, this.options.proxies);
    const refusal = this.upgradeRefusal(request, address);
    if (refusal) {
      this.noteRefusal(refusal.code, address);
      answer(stream, refusal.status);
      return;
    }
    this.sockets.handleUpgrade(request, stream, head, (socket) =>
      isPiped && ADMIN_HEADER in headers
        ? this.options.admin.serve(socket)
        : this.accept(socket, stream, request, address, isPiped),
    );
  }

  /** Closes every connection, and waits up to `graceMs` for their last messages to be delivered. */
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

  private upgradeRefusal(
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

  private accept(
    socket: WebSocket,
    stream: Duplex,
    request: IncomingMessage,
    address: string,
    isPiped: boolean,
  ): void {
    const { limits, metrics } = this.context;
    const link = new SocketLink(socket, stream, this.context, () => {
      clearTimeout(timer);
      client.close();
      this.links.delete(link);
      this.connections.add(address, -1);
      metrics.counts.connections--;
    });
    const client: PipedLink = this.options.addDatagrams?.(link, request) ?? link;
    this.links.add(link);
    this.connections.add(address, 1);
    metrics.counts.connections++;
    const reject = (error: unknown): void => this.reject(link, address, error);
    let timer = setTimeout(
      () => reject(unavailable(`no hello came within ${limits.helloMs} ms`)),
      limits.helloMs,
    );
    link.listen({
      close() {},
      message: (hello) => {
        link.hold();
        clearTimeout(timer);
        timer = setTimeout(() => reject(unavailable('the room could not be opened in time')), PLACING_MS);
        this.admit({ link: client, address, hello }, isPiped)
          .catch(reject)
          .finally(() => clearTimeout(timer));
      },
    });
  }

  private async admit(connection: PendingConnection, isPiped: boolean): Promise<void> {
    const { link, address } = connection;
    const { tokens } = this.options;
    const { context } = this;
    const pipeTo: PipeTo | undefined = isPiped ? undefined : (owner) => pipe(connection, owner, context);
    const request = readMatchmaking(connection.hello);
    if (request) {
      const grant = tokens && (await checkGrant(request, tokens));
      return this.matchmaking.admit({ request, link, address, grant }, pipeTo);
    }
    const hello = readRegister(connection.hello) ?? readHello(connection.hello);
    const authorized = tokens ? await checkToken(hello, tokens) : { hello, isTokenExpired: false };
    const attempt = { ...authorized, link, address, heardAtMs: context.clock.now() };
    if (isNewSpectator(authorized.hello)) await this.spectators.wait();
    await routeToRoom(attempt, this.rooms, pipeTo, context);
  }

  private reject(link: SocketLink, address: string, error: unknown): void {
    const isRefusal = error instanceof LockstepError;
    if (!isRefusal) this.context.log.error({ err: error }, 'admission failed');
    const refusal = isRefusal ? error : new LockstepError('room-failed', 'the room could not be opened');
    this.noteRefusal(refusal.code, address);
    refuseWith(link, refusal);
  }

  private noteRefusal(code: string, address: string): void {
    this.context.metrics.refusals.inc({ code });
    // Anyone can cause these, so they must not fill the log.
    this.context.log.debug({ code, address }, 'connection refused');
  }
}
