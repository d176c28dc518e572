import { once } from 'node:events';
import { type AddressInfo, isIPv6, type Server } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import { LockstepError } from '../../sim/errors.ts';

/** Time enough to look up a local host name. */
const LOOKUP_MS = 100;

/** Waits for a server that has been told to listen, and says in one line why it cannot. */
export async function listening(server: Server, signal?: AbortSignal): Promise<void> {
  try {
    if (!server.listening) await once(server, 'listening', { signal });
  } catch (cause) {
    if (signal?.aborted) return;
    const { code, message, port, address } = cause as NodeJS.ErrnoException & AddressInfo;
    if (code === 'EADDRINUSE')
      throw new LockstepError('port-in-use', `port ${port} on ${address} is already in use`, { cause });
    throw new LockstepError('cannot-listen', `cannot listen: ${message}`, { cause });
  }
}

/**
 * Waits briefly for a user's own server. The user may have called `listen` just before starting the relay, or
 * may call it later, and Node does not say which.
 */
export function listeningSoon(server: Server): Promise<void> {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), LOOKUP_MS);
  return listening(server, giveUp.signal).finally(() => clearTimeout(timer));
}

/** The server's URL and port. If it listens on all addresses, the URL names `anyHost`. */
export function locate(server: Server, path: string, anyHost: string): { url: string; port: number } {
  const bound = server.address();
  if (!bound || typeof bound === 'string')
    throw new LockstepError('not-listening', "the relay's server is not listening on a port");
  const host = ['0.0.0.0', '::'].includes(bound.address) ? anyHost : bound.address;
  const scheme = server instanceof TlsServer ? 'wss' : 'ws';
  return { url: `${scheme}://${isIPv6(host) ? `[${host}]` : host}:${bound.port}${path}`, port: bound.port };
}
