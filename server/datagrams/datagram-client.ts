import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../sim/errors.ts';
import type { DatagramContext } from '../../transport/datagram/datagram-link.ts';
import { plainSecrets } from '../../transport/datagram/handshake.ts';
import type { OfferChannel } from '../../transport/multipath/channel.ts';
import { QUERY } from '../../transport/multipath/messages.ts';
import { RelayEnd } from '../../transport/multipath/relay-end.ts';
import { randomBytes, systemContext } from '../../transport/peer-to-peer/options.ts';
import type { PipedLink } from '../connections/pipe.ts';
import type { SocketEvents, SocketLink } from '../connections/socket-link.ts';
import type { Context } from '../context.ts';
import type { DatagramPort } from './datagram-port.ts';
import { addressReached } from './options.ts';

/** Gives the link that a room or a pipe is to use for a client's socket. */
export type AddDatagrams = (socket: SocketLink, request: IncomingMessage) => PipedLink;

/** A socket with a data channel beside it. The channel draws on the socket's limits, and ends with it. */
class DatagramClient implements PipedLink {
  private readonly end: RelayEnd;
  private events: SocketEvents | undefined;

  constructor(
    private readonly socket: SocketLink,
    offerChannel: OfferChannel,
    datagrams: DatagramContext,
    { metrics }: Context,
  ) {
    const { counts } = metrics;
    this.end = new RelayEnd(datagrams, socket, {
      offerChannel,
      message: (bytes) => this.events?.message(bytes),
      mayRead(bytes) {
        if (bytes > 0) counts.datagramsIn++;
        // A channel cannot be paused as a socket can. It is closed, and its sender is slowed on the socket.
        const isAllowed = socket.chargeFor(bytes);
        if (!isAllowed) metrics.cuts.inc({ code: 'datagram-rate' });
        return isAllowed;
      },
      moved: (toChannel) => {
        counts.datagramClients += toChannel ? 1 : -1;
      },
      overdue: () => counts.datagramFallbacks++,
    });
  }

  get isOpen(): boolean {
    return this.socket.isOpen;
  }

  get backlog(): number {
    return this.socket.backlog;
  }

  get stream(): Duplex {
    return this.socket.stream;
  }

  send(bytes: Uint8Array, bulk?: boolean): void {
    this.end.link.send(bytes, bulk);
  }

  close(): void {
    this.end.link.close();
  }

  /** Only a client whose token and limits have been checked gets this far, so only such a one is offered a channel. */
  listen(events: SocketEvents): void {
    const { link } = this.end;
    if (!this.events && !link.isStopped) this.end.start();
    this.events = events;
    this.socket.listen({
      message: (frame) => link.receiveFromSocket(frame),
      close(reason) {
        link.stop();
        events.close(reason);
      },
      expel() {
        link.stop();
        if (events.expel) events.expel();
        else events.close('the socket closed');
      },
    });
  }
}

/** `address`: the one to announce. Without it, each client is told the one that it reached. */
export function datagramsOn(port: DatagramPort, address: string | undefined, context: Context): AddDatagrams {
  const datagrams = systemContext(plainSecrets(randomBytes));
  const { counts } = context.metrics;
  const offerAt =
    (announced: string): OfferChannel =>
    (events) => {
      try {
        const channel = port.offerChannel(announced, events);
        counts.datagramOffers++;
        const send = (packet: Uint8Array): void => {
          counts.datagramsOut++;
          channel.send(packet);
        };
        return { ...channel, send };
      } catch (error) {
        context.log.warn({ cause: messageOf(error) }, 'cannot offer a data channel');
        throw error;
      }
    };
  return (socket, request) => {
    const isAsked = new URLSearchParams(request.url?.split('?')[1]).get(QUERY.name) === QUERY.value;
    if (!isAsked) return socket;
    return new DatagramClient(socket, offerAt(address ?? addressReached(request)), datagrams, context);
  };
}
