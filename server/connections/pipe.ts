import type { Duplex } from 'node:stream';
import { type ClientOptions, WebSocket } from 'ws';
import type { Context } from '../context.ts';
import type { ClientLink } from '../rooms/join-attempt.ts';
import type { Owner } from '../stores/store.ts';

export const KEY_HEADER = 'x-lockstep-key';
export const ADDRESS_HEADER = 'x-lockstep-address';

/** A frozen relay's kernel still accepts connections, so only a time limit shows that the relay is frozen. */
const HANDSHAKE_MS = 1000;
/** With this much unsent to the client, the pipe stops reading, so that the owner sees that the client is slow. */
const WINDOW_BYTES = 256 * 1024;
const STUCK_MS = 30_000;

/** A client's link, with what a pipe needs in order to wait for a slow reader. */
export interface PipedLink extends ClientLink {
  readonly backlog: number;
  readonly stream: Duplex;
}

/** A client's connection whose first message, the hello, has been read. */
export interface PendingConnection {
  readonly link: PipedLink;
  readonly address: string;
  readonly hello: Uint8Array;
}

/** Passes a connection's messages, unread, to and from the relay that runs its room, or says why it cannot. */
export function pipe(
  { link, address, hello }: PendingConnection,
  owner: Owner,
  context: Context,
): Promise<string | undefined> {
  const { counts } = context.metrics;
  const upstream = new WebSocket(owner.url, {
    headers: { [KEY_HEADER]: owner.key, [ADDRESS_HEADER]: address },
    handshakeTimeout: HANDSHAKE_MS,
    closeTimeout: HANDSHAKE_MS,
    perMessageDeflate: false,
  } as ClientOptions);
  let stuck: NodeJS.Timeout | undefined;
  const flow = (): void => {
    clearTimeout(stuck);
    stuck = undefined;
    upstream.resume();
  };
  let heldBytes = 0;
  const forward = (bytes: Uint8Array): void => {
    // A message that waits for the owner can keep a whole slab of Node's buffer pool alive.
    const cost = upstream.bufferedAmount > 0 ? bytes.length + Buffer.poolSize : 0;
    heldBytes += cost;
    if (heldBytes > context.limits.backlogBytes) upstream.terminate();
    else
      upstream.send(bytes, () => {
        heldBytes -= cost;
      });
  };
  upstream.on('message', (bytes: Buffer) => {
    link.send(bytes);
    if (stuck || link.backlog < WINDOW_BYTES) return;
    upstream.pause();
    stuck = setTimeout(() => upstream.terminate(), STUCK_MS).unref();
    link.stream.once('drain', flow);
  });
  return new Promise((resolve) => {
    upstream.on('error', ({ message }) => resolve(message));
    upstream.on('open', () => {
      counts.pipes++;
      upstream.on('close', () => {
        counts.pipes--;
        clearTimeout(stuck);
        link.close();
      });
      forward(hello);
      link.listen({ message: forward, close: () => upstream.close() });
      resolve(undefined);
    });
  });
}
