import { openSocket, systemClock } from '#platform';
import type { Dial } from '../../engine/protocol/link.ts';
import { LockstepError } from '../../sim/errors.ts';
import { roomTransport, type Transport } from '../transport.ts';

/** Options of `webSocket`. */
export interface WebSocketOptions {
  /** Makes each socket, for a proxy, headers or added lag. By default the platform's own. */
  connect?(url: string): WebSocket;
}

export function dialWebSocket(address: string | URL, { connect = openSocket }: WebSocketOptions = {}): Dial {
  const url = String(address);
  if (!/^(ws|http)s?:\/\/[^#]+$/i.test(url) || !URL.canParse(url)) {
    throw new LockstepError(
      'bad-argument',
      `a relay's address looks like ws://localhost:8080, not ${JSON.stringify(url)}`,
    );
  }
  return (events) => {
    const socket = connect(url.replace(/^http/i, 'ws'));
    let cause = '';
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => events.open();
    socket.onmessage = ({ data }) => events.message(new Uint8Array(typeof data === 'string' ? 0 : data));
    // Browsers keep the cause from scripts; Node gives it.
    socket.onerror = (event) => {
      const { message, error } = event as ErrorEvent;
      cause = error?.code === 'EPROTO' ? 'it does not speak TLS; try ws://' : message || error?.code || '';
    };
    socket.onclose = ({ code, reason }) =>
      events.close(`${new URL(url).host}: ${reason || cause || `closed with code ${code}`}`);
    return {
      send: (bytes) => socket.send(bytes as Uint8Array<ArrayBuffer>),
      close: () => socket.close(),
    };
  };
}

/** Reaches a relay over WebSocket, in Node and in browsers, and reconnects by itself. */
export function webSocket(url: string | URL, options?: WebSocketOptions): Transport {
  return roomTransport(dialWebSocket(url, options), systemClock);
}
