// A guest's way to a UDP host. A host on a wildcard answers from the address that its routes prefer, which may not
// be the one that was dialled, and Node gives it no way to choose. A connected socket never hears such an answer.
// So a handshake that goes unanswered is also sent from an unconnected socket, and the link stays on whichever
// socket is answered first.
import { sameBytes } from '../../sim/bytes.ts';
import { readHandshake } from '../datagram/handshake.ts';
import type { OpenPipe } from '../datagram/listener.ts';
import {
  addressOf,
  closeSocket,
  createSocket,
  type Endpoint,
  LOOPBACK_OF,
  localEndpointFor,
  type Receiver,
} from './udp-socket.ts';

type Pipe = ReturnType<OpenPipe>;
type PipeEvents = Parameters<OpenPipe>[0];

/** The earlier tries give the connected socket a start, so that it wins wherever it works. */
const TRIES_BEFORE_UNCONNECTED = 4;

/** The system filters out strangers for a connected socket, and reports a closed port. */
function connectedPipe(to: Endpoint, receive: Receiver, onClose: PipeEvents['close']): Pipe {
  const socket = createSocket(to.host, receive);
  let isConnected = false;
  const fail = ({ code, message }: NodeJS.ErrnoException): void => {
    if (code === 'ECONNREFUSED') onClose(`${addressOf(to)}: nobody hosts there`, 'no-listener');
    else if (!isConnected) onClose(message);
  };
  socket.on('error', fail).once('connect', () => {
    isConnected = true;
  });
  socket.connect(to.port, LOOPBACK_OF[to.host] ?? to.host);
  return {
    send: (packet) => isConnected && socket.send(packet, (error) => error && fail(error)),
    close: () => void closeSocket(socket),
  };
}

/** Hears from any address. An error is one lost packet. */
function unconnectedPipe({ host: given, port }: Endpoint, receive: Receiver): Pipe {
  const host = LOOPBACK_OF[given] ?? given;
  const socket = createSocket(host, receive).on('error', () => {});
  socket.bind({ address: localEndpointFor({ host, port }).host, exclusive: true });
  return { send: (packet) => socket.send(packet, port, host), close: () => void closeSocket(socket) };
}

class GuestPipe implements Pipe {
  private readonly connected: Pipe;
  private unconnected: Pipe | undefined;
  private tries = 0;
  private isClosed = false;
  /** The guest's nonce. Only the host has seen it, so an answer that repeats it is the host's. */
  private nonce: Uint8Array | undefined;
  /** Which socket the host answered, and from which address. */
  private route: { readonly pipe: Pipe; readonly source: string } | undefined;

  constructor(
    private readonly to: Endpoint,
    private readonly events: PipeEvents,
  ) {
    const receive: Receiver = (source, packet) => this.receive(this.connected, source, packet);
    this.connected = connectedPipe(to, receive, events.close);
  }

  send(packet: Uint8Array): void {
    if (!this.route) {
      this.nonce ??= readHandshake(packet)?.own;
      if (++this.tries === TRIES_BEFORE_UNCONNECTED) this.openUnconnected();
    }
    for (const pipe of this.openPipes) pipe.send(packet);
  }

  close(): void {
    this.isClosed = true;
    for (const pipe of this.openPipes) pipe.close();
  }

  private get openPipes(): Pipe[] {
    if (this.route) return [this.route.pipe];
    return this.unconnected ? [this.connected, this.unconnected] : [this.connected];
  }

  private openUnconnected(): void {
    const pipe: Pipe = unconnectedPipe(this.to, (source, packet) => this.receive(pipe, source, packet));
    this.unconnected = pipe;
  }

  private receive(pipe: Pipe, source: string, packet: Uint8Array): void {
    // A socket closes a moment after it is told to.
    if (this.isClosed) return;
    if (!this.route && this.isAnswer(packet)) {
      for (const other of this.openPipes) if (other !== pipe) other.close();
      this.route = { pipe, source };
    }
    const { route } = this;
    const isFromHost = route ? pipe === route.pipe && source === route.source : pipe === this.connected;
    if (isFromHost) this.events.packet(packet);
  }

  private isAnswer(packet: Uint8Array): boolean {
    const answer = readHandshake(packet);
    return answer?.kind === 'cookie' && this.nonce !== undefined && sameBytes(answer.other, this.nonce);
  }
}

/** Each link gets sockets of its own. */
export function pipeTo(to: Endpoint): OpenPipe {
  return (events) => new GuestPipe(to, events);
}
