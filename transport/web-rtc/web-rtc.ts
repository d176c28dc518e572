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
 * node-datachannel pastes a TURN server's name and password into its URL as they are, and libdatachannel
 * percent-decodes them from there. A name such as `1767225600:ada`, the usual form of one that expires, would
 * be cut at its colon.
 */
function escapingCredentials(Base: typeof RTCPeerConnection): typeof RTCPeerConnection {
  const escaped = ({ username, credential, ...server }: RTCIceServer): RTCIceServer => ({
    ...server,
    ...(username && { username: encodeURIComponent(username) }),
    ...(credential && { credential: encodeURIComponent(credential) }),
  });
  return class extends Base {
    constructor(configuration?: RTCConfiguration) {
      super({ ...configuration, iceServers: configuration?.iceServers?.map(escaped) });
    }
  };
}

/** In Node it is required when needed and not imported, so that it stays optional and out of bundles. */
export function peerConnectionClass(): typeof RTCPeerConnection {
  if (globalThis.RTCPeerConnection) return globalThis.RTCPeerConnection;
  try {
    const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    return escapingCredentials(load('node-datachannel/polyfill').RTCPeerConnection);
  } catch (cause) {
    throw new LockstepError(
      'no-webrtc',
      'there is no WebRTC here, as in any Web Worker; in Node, install node-datachannel',
      {
        cause,
      },
    );
  }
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
