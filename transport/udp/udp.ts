import type { Dial, Signalling } from '../../engine/protocol/link.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { checkOptions, FLAG } from '../../sim/misuse/options.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { dialListener } from '../datagram/listener.ts';
import type { DroppedDatagrams } from '../datagram/packet.ts';
import { Pairing } from '../datagram/pairing.ts';
import { RelayFallback } from '../datagram/relay-fallback.ts';
import { dialLater, forwardTo } from '../peer-to-peer/deferred-link.ts';
import { hostingTransport, type OpenRendezvous } from '../peer-to-peer/hosting.ts';
import {
  isMesh,
  PEER_TO_PEER_RULES,
  type PeerToPeerOptions,
  systemContext,
} from '../peer-to-peer/options.ts';
import { SignallingService } from '../signalling/service/signalling-service.ts';
import type { Transport } from '../transport.ts';
import { pipeTo } from './guest-pipe.ts';
import { HolePunch } from './hole-punch.ts';
import {
  addressOf,
  type Endpoint,
  endpointOf,
  hmacSecrets,
  listen,
  localEndpointFor,
  meshSocket,
  resolve,
} from './udp-socket.ts';

/** Options of `udp`. */
export interface UdpOptions extends PeerToPeerOptions {
  /** `true`: host, or fail if the address is taken. `false`: only join. By default, whichever is possible. */
  readonly host?: boolean;
}

/** What `udp` returns. */
export interface UdpTransport extends Transport {
  /** Datagrams that this transport has thrown away so far. */
  readonly dropped: Readonly<DroppedDatagrams>;
}

const MAX_BIND_ATTEMPTS = 3;

function parse(address: string, lowestPort: number): Endpoint {
  const endpoint = endpointOf(String(address));
  if (endpoint && endpoint.port >= lowestPort) return endpoint;
  const message = `a UDP address looks like 192.168.1.20:7777 or [::1]:7777, not ${JSON.stringify(address)}`;
  throw new LockstepError('bad-argument', message);
}

const cannotHost = (at: Endpoint, cause: unknown): LockstepError =>
  new LockstepError('cannot-host', `cannot host at ${addressOf(at)}: ${messageOf(cause)}`, { cause });

/** The system gives an address to one socket only, so of two programs that start at once, one is the host. */
function rendezvousAt(
  context: DatagramContext,
  given: Endpoint,
  mustHost: boolean | undefined,
): OpenRendezvous {
  return (localHost, _, fail) => {
    let listening: ReturnType<typeof listen> | undefined;
    let mayHost = mustHost ?? localHost.mayHost;
    let isClosed = false;
    const tryToBind = async (at: Endpoint): Promise<boolean> => {
      if (!listening && (isClosed || !mayHost)) return false;
      listening ??= listen(context, at, localHost.accept);
      try {
        await listening;
        return true;
      } catch (cause) {
        listening = undefined;
        if (mustHost) fail(cannotHost(at, cause));
        return false;
      }
    };
    const find = async (retries: number): Promise<Dial> => {
      const at = await resolve(given);
      if (await tryToBind(at)) return localHost.dial;
      return (events) => {
        let link = dialListener(
          context,
          pipeTo(at),
        )({
          message: (bytes) => events.message(bytes),
          open() {
            mayHost = false;
            events.open();
          },
          close(reason, cause) {
            // The address was held by a host on its way out, and may be free now.
            if (mayHost && retries > 0 && cause === 'no-listener')
              link = dialLater(() => find(retries - 1))(events);
            else events.close(reason, cause);
          },
        });
        return forwardTo(() => link);
      };
    };
    return {
      dial: dialLater(() => find(MAX_BIND_ATTEMPTS - 1)),
      close() {
        isClosed = true;
        listening?.then(({ close }) => close()).catch(() => {});
      },
    };
  };
}

/**
 * Plays over UDP, in Node, with no server: joins the host at `address` or, finding none, becomes it. In a
 * mesh that player only introduces the others. Nothing is encrypted.
 */
export function udp(address: string, options: UdpOptions = {}): UdpTransport {
  checkOptions('udp', options, { ...PEER_TO_PEER_RULES, host: FLAG });
  const at = parse(address, 1);
  const context = systemContext(hmacSecrets());
  const { clock, dropped } = context;
  const meshConnector = (signalling: Signalling): Pairing =>
    new Pairing(context, (receive) => {
      const local = resolve(at).then(localEndpointFor);
      return new RelayFallback(
        signalling,
        clock,
        (ports) => new HolePunch(context, ports, (onPacket) => meshSocket(local, onPacket)),
        receive,
      );
    });
  const hosting = isMesh(options) ? { meshConnector } : { referee: options.referee };
  return { ...hostingTransport(context, rendezvousAt(context, at, options.host), hosting), dropped };
}

/** Serves rooms and signalling over UDP, with no player, tokens or store. Port 0 takes any free port. */
export async function serveUdp(
  address: string,
): Promise<{ url: string; dropped: DroppedDatagrams; close(): Promise<void> }> {
  const at = await resolve(parse(address, 0));
  const context = systemContext(hmacSecrets());
  const registry = new RoomRegistry(context.clock);
  const service = new SignallingService(context.clock, registry);
  const { port, close } = await listen(context, at, (link) => service.accept(link)).catch((cause) => {
    throw cannotHost(at, cause);
  });
  return {
    url: `udp://${addressOf({ ...at, port })}`,
    dropped: context.dropped,
    close() {
      registry.close('host-left');
      service.close();
      return close();
    },
  };
}
