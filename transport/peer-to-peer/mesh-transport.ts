import { MeshSource, type OpenMeshSignalling } from '../../engine/mesh/mesh-source.ts';
import type { Dial, PeerConnector, Signalling } from '../../engine/protocol/link.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { MeshSignallingClient } from '../signalling/client/mesh-signalling.ts';
import type { Transport } from '../transport.ts';

/** A mesh whose peers find each other at the signalling service behind `dial`, and play over their own links. */
export function meshTransport(
  dial: Dial,
  connector: (signalling: Signalling) => PeerConnector,
  clock: Clock,
  onLeave?: () => void,
): Transport {
  return {
    clock,
    open(request, host) {
      const openSignalling: OpenMeshSignalling = (events) =>
        new MeshSignallingClient(dial, clock, request, events, onLeave);
      return new MeshSource(openSignalling, connector, request, host, () => clock.now());
    },
  };
}
