import { MeshSource } from '../../engine/mesh/mesh-source.ts';
import type { Dial, PeerConnector, Signalling } from '../../engine/protocol/link.ts';
import type { Clock } from '../../engine/time/clock.ts';
import type { Transport } from '../transport.ts';

/** A transport whose peers meet at the relay that `relayDial` leads to, and then play over links of their own. */
export function meshTransport(
  relayDial: Dial,
  connector: (signalling: Signalling) => PeerConnector,
  clock: Clock,
): Transport {
  return {
    clock,
    open: (request, host) => new MeshSource(relayDial, connector, request, host, () => clock.now()),
  };
}
