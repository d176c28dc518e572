import { LockstepError, messageOf } from '../../sim/errors.ts';
import { checkOptions, listOf, ofType } from '../../sim/misuse/options.ts';
import { plainSecrets } from '../datagram/handshake.ts';
import { Pairing } from '../datagram/pairing.ts';
import { RelayFallback } from '../datagram/relay-fallback.ts';
import { hostingTransport } from '../peer-to-peer/hosting.ts';
import { meshTransport } from '../peer-to-peer/mesh-transport.ts';
import {
  isMesh,
  PEER_TO_PEER_RULES,
  type PeerToPeerOptions,
  randomBytes,
  systemContext,
} from '../peer-to-peer/options.ts';
import { dialWebSocket } from '../relay/web-socket.ts';
import type { Transport } from '../transport.ts';
import { DataChannels } from './data-channels.ts';
import { peerConnectionClass } from './peer-connection-class.ts';
import { type OpenFallback, signallingRendezvous } from './signalling-rendezvous.ts';

/** Options of `webRtc`. */
export interface WebRtcOptions extends PeerToPeerOptions {
  /** Your STUN and TURN servers. There is no default: without any, pairs on different networks use the relay. */
  readonly iceServers?: readonly RTCIceServer[];
  /** Makes each connection. By default the platform's own, and in Node that of node-datachannel. */
  connect?(configuration: RTCConfiguration): RTCPeerConnection;
}

/** What `webRtc` returns. */
export interface WebRtcTransport extends Transport {
  /** How many peers are being heard directly just now, and not through the relay. */
  readonly directPeers: number;
}

/**
 * Plays over WebRTC data channels, in browsers and in Node. The relay introduces the players, and carries
 * the packets of any pair until it connects directly.
 */
export function webRtc(relayUrl: string | URL, options: WebRtcOptions = {}): WebRtcTransport {
  checkOptions('webRtc', options, {
    ...PEER_TO_PEER_RULES,
    iceServers: listOf('servers'),
    connect: ofType('function'),
  });
  const relay = dialWebSocket(relayUrl);
  const wantsMesh = isMesh(options);
  const { iceServers = [], referee, connect = (given) => new (peerConnectionClass())(given) } = options;
  const open = (): RTCPeerConnection => connect({ iceServers: iceServers.map((server) => ({ ...server })) });
  try {
    // A later failure would only leave a pair on the relay, and so hide a mistake in the options. Try them
    // now.
    open().close();
  } catch (cause) {
    if (cause instanceof LockstepError) throw cause;
    throw new LockstepError('bad-argument', `cannot make a WebRTC connection: ${messageOf(cause)}`, {
      cause,
    });
  }
  // Data channels are encrypted and authenticated already.
  const context = systemContext(plainSecrets(randomBytes));
  const { clock } = context;
  const fallbacks = new Set<RelayFallback>();
  const openFallback: OpenFallback = (signalling, receive) => {
    const fallback = new RelayFallback(signalling, clock, (ports) => new DataChannels(ports, open), receive);
    for (const earlier of fallbacks) if (earlier.isClosed) fallbacks.delete(earlier);
    fallbacks.add(fallback);
    return fallback;
  };
  const transport = wantsMesh
    ? meshTransport(
        relay,
        (signalling) => new Pairing(context, (receive) => openFallback(signalling, receive)),
        clock,
      )
    : hostingTransport(context, signallingRendezvous(context, relay, openFallback), { referee });
  return {
    ...transport,
    get directPeers() {
      return [...fallbacks].reduce((sum, fallback) => sum + fallback.directPeers, 0);
    },
  };
}
