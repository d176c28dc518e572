import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { LockstepError, wholeNumber } from '../../sim/errors.ts';
import { ANY, checkOptions } from '../../sim/misuse/options.ts';
import { isLoopback } from '../connections/address.ts';

/** Where a relay takes datagrams. */
export interface RelayDatagrams {
  /** The one UDP port for all clients; 0 picks a free one. */
  readonly port: number;
  /** The IP address at which clients reach that port. Needed behind NAT or a proxy, and in Docker. */
  readonly address?: string;
}

export function checkDatagrams(datagrams: RelayDatagrams, proxies: number): void {
  checkOptions('startRelay: datagrams', datagrams, { port: ANY, address: ANY });
  const { port, address } = datagrams;
  wholeNumber('datagrams.port', port, 0, 65_535);
  if (address === undefined && proxies > 0)
    throw new LockstepError(
      'bad-argument',
      'datagrams do not pass through a proxy, so give the public IP address at which clients reach their port',
    );
  if (address !== undefined && !isReachable(address))
    throw new LockstepError(
      'bad-argument',
      `the address for datagrams must be an IP address that clients can reach, such as 203.0.113.5, not ${JSON.stringify(address)}`,
    );
}

const isReachable = (address: string): boolean =>
  typeof address === 'string' && isIP(address) > 0 && !/^[0.:]+$|%/.test(address);

/**
 * The address to listen on, or nothing for all of them. It is the WebSocket's own, unless that is hidden on
 * loopback behind a proxy, which datagrams do not pass through.
 */
export function bindAddressOf(host: string, address: string | undefined): string | undefined {
  if (host === '::') return undefined;
  if (address === undefined) return host;
  const isHidden = isLoopback(host) && !isLoopback(address);
  return isHidden || isIP(address) !== isIP(host) ? undefined : host;
}

/**
 * The IP address at which a client reached the relay: the one in its URL, or else the one that its socket arrived
 * at. A client that lies about the first misleads only itself.
 */
export function addressReached({ headers, socket }: Pick<IncomingMessage, 'headers' | 'socket'>): string {
  const dialled = headers.host?.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1') ?? '';
  return isReachable(dialled) ? dialled : (socket.localAddress ?? '').replace(/^::ffff:(?=.*\.)|%.*/, '');
}
