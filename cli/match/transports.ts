// What `--transport` and `--topology` mean, on real sockets and on the virtual network.

import type { Dial } from '../../engine/protocol/link.ts';
import { startRelay } from '../../server/relay.ts';
import { viaDatagrams, viaMesh } from '../../testkit/network/virtual-datagram.ts';
import type { Wiring } from '../../testkit/virtual-match.ts';
import type { DatagramContext } from '../../transport/datagram/datagram-link.ts';
import { plainSecrets } from '../../transport/datagram/handshake.ts';
import { Pairing } from '../../transport/datagram/pairing.ts';
import { NO_DIRECT_PATH, RelayFallback } from '../../transport/datagram/relay-fallback.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { randomBytes, systemContext } from '../../transport/peer-to-peer/options.ts';
import { dialWebSocket, webSocket } from '../../transport/relay/web-socket.ts';
import type { Transport } from '../../transport/transport.ts';
import { serveUdp, udp } from '../../transport/udp/udp.ts';
import { peerConnectionClass } from '../../transport/web-rtc/peer-connection-class.ts';
import { webRtc } from '../../transport/web-rtc/web-rtc.ts';
import type { PlanFlags } from './plan.ts';

type Kind = PlanFlags['transport'];
type Topology = PlanFlags['topology'];

const LOOPBACK = '127.0.0.1';

/** WebSockets lead only to the relay, so in a mesh over them it forwards every pair's packets. */
function relayedMesh(relay: Dial, context: DatagramContext): Transport {
  const { clock } = context;
  return meshTransport(
    relay,
    (signalling) =>
      new Pairing(context, (receive) => new RelayFallback(signalling, clock, () => NO_DIRECT_PATH, receive)),
    clock,
  );
}

/** A match whose relay is on the loopback stays there: ICE would otherwise probe every interface. */
function connectOnLoopback(configuration: RTCConfiguration): RTCPeerConnection {
  return new (peerConnectionClass())({ ...configuration, bindAddress: LOOPBACK } as RTCConfiguration);
}

/** What the parent of a match's bots runs. */
export async function serveMatch(
  kind: Kind,
  _topology: Topology,
): Promise<{ url: string; close(): Promise<void> }> {
  if (kind === 'webrtc') peerConnectionClass();
  return kind === 'udp' ? serveUdp(`${LOOPBACK}:0`) : startRelay({ port: 0, host: LOOPBACK });
}

/** Over WebRTC, which no relay speaks, the topology `relay` makes the first player the host. */
export function transportFor(kind: Kind, topology: Topology, url: string, _seat?: number): Transport {
  const options = { topology: topology === 'mesh' ? 'mesh' : 'host' } as const;
  if (kind === 'udp') return udp(url, options);
  if (kind === 'ws' && topology === 'relay') return webSocket(url);
  if (kind === 'ws') return relayedMesh(dialWebSocket(url), systemContext(plainSecrets(randomBytes)));
  const isLocal = URL.canParse(url) && [LOOPBACK, 'localhost', '[::1]'].includes(new URL(url).hostname);
  return webRtc(url, { ...options, connect: isLocal ? connectOnLoopback : undefined });
}

/** On the virtual network UDP and WebRTC are the same datagrams. */
export function wiringFor(kind: Kind, topology: Topology): Wiring | undefined {
  if (topology === 'relay') return kind === 'ws' ? undefined : viaDatagrams;
  return viaMesh;
}
