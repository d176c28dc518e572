// Node's modules are fetched when used and not imported, so that `lockstep-rts/p2p` bundles for browsers.
import type { Socket } from 'node:dgram';
import type { Link, LinkEvents } from '../../engine/protocol/link.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { DatagramListener } from '../datagram/listener.ts';
import type { Secrets } from '../datagram/packet.ts';
import { randomBytes } from '../peer-to-peer/options.ts';
import { MAX_ADDRESSES, type MeshSocket } from './hole-punch.ts';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}
export type Receiver = (address: string, packet: Uint8Array) => void;

/** By wildcard address, where the same machine reaches it. */
export const LOOPBACK_OF: Readonly<Record<string, string | undefined>> = {
  '0.0.0.0': '127.0.0.1',
  '::': '::1',
};

const isLoopback = (host: string): boolean => host === '::1' || host.startsWith('127.');

export const addressOf = ({ host, port }: Endpoint): string =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

export function endpointOf(address: string): Endpoint | undefined {
  const parts = /^(?:udp:\/\/)?(?:\[([\w:.%-]+)\]|([\w.-]+)):(\d{1,5})$/.exec(address);
  return parts && +parts[3] < 65_536 ? { host: parts[1] ?? parts[2], port: +parts[3] } : undefined;
}

export function hmacSecrets(): Secrets {
  const nodeCrypto = globalThis.process?.getBuiltinModule?.('node:crypto');
  if (!nodeCrypto)
    throw new LockstepError('no-udp', 'UDP needs Node 20.19 or later; in a browser, use webRtc');
  return {
    random: randomBytes,
    tag: (key, bytes) => nodeCrypto.createHmac('sha256', key).update(bytes).digest().readUInt32LE(0),
  };
}

export async function resolve({ host, port }: Endpoint): Promise<Endpoint> {
  const { lookup } = process.getBuiltinModule('node:dns/promises');
  return { host: (await lookup(host, { order: 'ipv4first' })).address, port };
}

export function createSocket(host: string, receive: Receiver): Socket {
  const { createSocket } = process.getBuiltinModule('node:dgram');
  // A copy, because a Buffer's `slice` does not behave as a Uint8Array's.
  return createSocket(host.includes(':') ? 'udp6' : 'udp4', (packet, { address, port }) =>
    receive(addressOf({ host: address, port }), new Uint8Array(packet)),
  );
}

/** Node sends on a later tick, which closing at once would cancel. */
export const closeSocket = (socket: Socket): Promise<void> =>
  new Promise((closed) => setImmediate(() => socket.close(closed)));

/** Rejects if the address is taken, or is another machine's. */
function bind({ host, port }: Endpoint, receive: Receiver): Promise<Socket> {
  const socket = createSocket(host, receive);
  return new Promise((bound, failed) => {
    const fail = (error: Error): unknown => socket.close(() => failed(error));
    socket.once('error', fail).bind({ address: host, port, exclusive: true }, () => {
      // From here on, an error is one lost packet.
      bound(socket.off('error', fail).on('error', () => {}));
    });
  });
}

/** Only to an IP address: a name from another peer is never looked up. */
function sendTo(socket: Socket, address: string, packet: Uint8Array): void {
  const to = endpointOf(address);
  if (to?.port && process.getBuiltinModule('node:net').isIP(to.host)) socket.send(packet, to.port, to.host);
}

/** Takes links at an address. `close` resolves once they have delivered what they can. */
export async function listen(
  context: DatagramContext,
  at: Endpoint,
  accept: (link: Link) => LinkEvents,
): Promise<{ port: number; close(): Promise<void> }> {
  const listener = new DatagramListener(
    context,
    (address, packet) => sendTo(socket, address, packet),
    accept,
  );
  const socket = await bind(at, (address, packet) => listener.receive(address, packet));
  let closing: Promise<void> | undefined;
  return {
    port: socket.address().port,
    close: () => (closing ??= new Promise((closed) => listener.close(() => closed(closeSocket(socket))))),
  };
}

/** Where others may find a socket: for a wildcard, each interface of its family. */
function addressesOf(socket: Socket): string[] {
  const { address: bound, port, family } = socket.address();
  const hosts = LOOPBACK_OF[bound]
    ? Object.values(process.getBuiltinModule('node:os').networkInterfaces())
        .flatMap((entries) => entries ?? [])
        .filter((entry) => entry.family === family && !entry.scopeid)
        .map(({ address }) => address)
    : [bound];
  return hosts.slice(0, MAX_ADDRESSES).map((host) => addressOf({ host, port }));
}

/** If binding fails the socket offers no address, and the mesh's packets go through the signalling service. */
export function meshSocket(at: Promise<Endpoint>, receive: Receiver): MeshSocket {
  let socket: Socket | undefined;
  let addresses: string[] = [];
  const binding = at
    .then(async (endpoint) => {
      socket = await bind(endpoint, receive);
      addresses = addressesOf(socket);
    })
    .catch(() => {});
  return {
    addresses: () => addresses,
    send: (address, packet) => socket && sendTo(socket, address, packet),
    close: () =>
      void binding.then(() => {
        if (socket) void closeSocket(socket);
        socket = undefined;
      }),
  };
}

/** Any port, on every interface. A match whose address is on the loopback binds only there. */
export function localEndpointFor({ host }: Endpoint): Endpoint {
  return { host: isLoopback(host) ? host : host.includes(':') ? '::' : '0.0.0.0', port: 0 };
}
