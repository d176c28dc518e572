import type { IncomingMessage } from 'node:http';
import { isIP, SocketAddress } from 'node:net';

/** One subscriber usually has a whole IPv6 /64, so that counts as one address. */
function subscriberOf(ip: string): string {
  if (isIP(ip) !== 6) return ip;
  const { address } = new SocketAddress({ address: ip.split('%')[0], family: 'ipv6' });
  if (address.includes('.')) return address.slice(address.lastIndexOf(':') + 1);
  const [head, tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups.slice(0, 4).join(':')}::/64`;
}

/** Some proxies add the client's port, as in `192.0.2.1:5678` or `[2001:db8::1]:5678`. */
const withoutPort = (hop: string): string => hop.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');

/** Each proxy appends the address that it saw. Entries are counted from the end, as a client can forge the rest. */
export function clientAddress(request: Pick<IncomingMessage, 'headers' | 'socket'>, proxies: number): string {
  const hops = String(request.headers['x-forwarded-for'] ?? '').split(',');
  const forwarded = proxies > 0 ? withoutPort(hops.at(-proxies)?.trim() ?? '') : undefined;
  return subscriberOf(forwarded && isIP(forwarded) ? forwarded : (request.socket.remoteAddress ?? ''));
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}
