// What `webRtc(url)` does when no data channel ever opens: every packet goes through the signalling service.
import { plainSecrets } from '../../transport/datagram/handshake.ts';
import { Pairing } from '../../transport/datagram/pairing.ts';
import { NO_DIRECT_PATH, RelayFallback } from '../../transport/datagram/relay-fallback.ts';
import { hostingTransport } from '../../transport/peer-to-peer/hosting.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { randomBytes, systemContext } from '../../transport/peer-to-peer/options.ts';
import { dialWebSocket } from '../../transport/relay/web-socket.ts';
import { signallingRendezvous } from '../../transport/web-rtc/signalling-rendezvous.ts';

const realContext = () => systemContext(plainSecrets(randomBytes));
const dialOf = (relay) => (typeof relay === 'string' ? dialWebSocket(relay) : relay);
const fallback =
  ({ clock }) =>
  (signalling, receive) =>
    new RelayFallback(signalling, clock, () => NO_DIRECT_PATH, receive);

/** `relay` is a URL or a dial. */
export const relayedHost = (relay, context = realContext()) =>
  hostingTransport(context, signallingRendezvous(context, dialOf(relay), fallback(context)));

export const relayedMesh = (relay, context = realContext()) =>
  meshTransport(
    dialOf(relay),
    (signalling) => new Pairing(context, (receive) => fallback(context)(signalling, receive)),
    context.clock,
  );
