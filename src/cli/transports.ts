// What `--transport` and `--topology` mean, on real sockets and on the virtual network.
import type { Station } from '../engine/datagram/datagram-link.ts';
import { Detour, NO_DIRECT_WAY } from '../engine/datagram/detour.ts';
import { plainSecrets } from '../engine/datagram/handshake.ts';
import { Pairing } from '../engine/datagram/pairing.ts';
import type { Dial } from '../engine/link.ts';
import { startRelay } from '../server/relay.ts';
import { viaDatagrams, viaMesh } from '../testkit/virtual-datagram.ts';
import type { Wiring } from '../testkit/virtual-match.ts';
import { meshTransport } from '../transport/mesh.ts';
import { randomBytes, systemStation } from '../transport/p2p/station.ts';
import { serveUdp, udp } from '../transport/p2p/udp.ts';
import { peerConnectionClass, webRtc } from '../transport/p2p/web-rtc.ts';
import type { Transport } from '../transport/transport.ts';
import { dialWebSocket, webSocket } from '../transport/web-socket.ts';
import type { PlanFlags } from './plan.ts';

type Kind = PlanFlags['transport'];
type Topology = PlanFlags['topology'];

const LOOPBACK = '127.0.0.1';

/** WebSockets lead only to the relay, so in a mesh over them it forwards every pair's packets. */
function relayedMesh(relay: Dial, station: Station): Transport {
  const { clock } = station;
  return meshTransport(
    relay,
    (signalling) =>
      new Pairing(station, (receive) => new Detour(signalling, clock, () => NO_DIRECT_WAY, receive)),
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
  if (kind === 'ws') return relayedMesh(dialWebSocket(url), systemStation(plainSecrets(randomBytes)));
  const isLocal = URL.canParse(url) && [LOOPBACK, 'localhost', '[::1]'].includes(new URL(url).hostname);
  return webRtc(url, { ...options, connect: isLocal ? connectOnLoopback : undefined });
}

/** On the virtual network UDP and WebRTC are the same datagrams. */
export function wiringFor(kind: Kind, topology: Topology): Wiring | undefined {
  if (topology === 'relay') return kind === 'ws' ? undefined : viaDatagrams;
  return viaMesh;
}
