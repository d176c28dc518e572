import type { Dial, Signalling } from '../../engine/protocol/link.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { plainSecrets } from '../datagram/handshake.ts';
import { DatagramListener, dialListener, type OpenPipe } from '../datagram/listener.ts';
import { Pairing } from '../datagram/pairing.ts';
import { RelayFallback } from '../datagram/relay-fallback.ts';
import { dialLater, hostingTransport, NO_HOST, type OpenRendezvous } from '../peer-to-peer/hosting.ts';
import { meshTransport } from '../peer-to-peer/mesh-transport.ts';
import { isMesh, type PeerToPeerOptions, randomBytes, systemContext } from '../peer-to-peer/options.ts';
import { dialWebSocket } from '../relay/web-socket.ts';
import { HOST, SignallingClient } from '../signalling/signalling-client.ts';
import type { Transport } from '../transport.ts';
import { DataChannels } from './data-channels.ts';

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

type Carry = (signalling: Signalling, receive: (peer: number, packet: Uint8Array) => void) => RelayFallback;

/** In Node it is required when needed and not imported, so that it stays optional and out of bundles. */
export function peerConnectionClass(): typeof RTCPeerConnection {
  if (globalThis.RTCPeerConnection) return globalThis.RTCPeerConnection;
  try {
    const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    return load('node-datachannel/polyfill').RTCPeerConnection;
  } catch (cause) {
    throw new LockstepError('no-webrtc', 'there is no WebRTC here; in Node, install node-datachannel', {
      cause,
    });
  }
}

/** Hosting through a meeting on the relay, over whatever `carry` finds. */
export function signallingRendezvous(context: DatagramContext, relay: Dial, carry: Carry): OpenRendezvous {
  return (localHost, request, fail) => {
    let listener: DatagramListener | undefined;
    /** A guest's links that are still open or lingering; only the newest is heard. */
    const pipes: Parameters<OpenPipe>[0][] = [];
    let isClosed = false;
    let found: (dial: Dial) => void;
    const way = new Promise<Dial>((resolve) => {
      found = resolve;
    });
    const meeting = new SignallingClient(relay, context.clock, request, localHost.mayHost, {
      fail,
      role(isHost) {
        if (!isHost) found(dialListener(context, openPipe));
        else if (!localHost.mayHost)
          fail(new LockstepError('no-room', `nobody hosts room ${JSON.stringify(request.hello.room)}`));
        else {
          listener = new DatagramListener(
            context,
            (guest, packet) => fallback.send(Number(guest), packet),
            localHost.accept,
          );
          found(localHost.dial);
        }
      },
    });
    const fallback = carry(meeting, (peer, packet) =>
      listener ? listener.receive(String(peer), packet) : pipes.at(-1)?.packet(packet),
    );
    const finish = (): void => {
      fallback.close();
      meeting.close();
    };
    const openPipe: OpenPipe = (events) => {
      pipes.push(events);
      return {
        send(packet) {
          if (events !== pipes.at(-1)) return;
          if (meeting.lacksHost && !fallback.isDirect(HOST)) context.defer(() => events.close(NO_HOST));
          else fallback.send(HOST, packet);
        },
        close() {
          pipes.splice(pipes.indexOf(events), 1);
          if (isClosed && pipes.length === 0) finish();
        },
      };
    };
    return {
      dial: dialLater(() => way),
      close() {
        isClosed = true;
        meeting.resign();
        if (listener) listener.close(finish);
        else if (pipes.length === 0) finish();
      },
    };
  };
}

/**
 * Plays over WebRTC data channels, in browsers and in Node. The relay introduces the players, and carries
 * the packets of any pair until it connects directly.
 */
export function webRtc(relayUrl: string | URL, options: WebRtcOptions = {}): WebRtcTransport {
  const relay = dialWebSocket(relayUrl);
  const wantsMesh = isMesh(options);
  const { iceServers = [], referee, connect = (given) => new (peerConnectionClass())(given) } = options;
  const open = (): RTCPeerConnection => connect({ iceServers: iceServers.map((server) => ({ ...server })) });
  try {
    // Later faults only leave a pair on the relay, which would hide a mistake in the options.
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
  const carry: Carry = (signalling, receive) => {
    const fallback = new RelayFallback(signalling, clock, (ports) => new DataChannels(ports, open), receive);
    for (const earlier of fallbacks) if (earlier.isClosed) fallbacks.delete(earlier);
    fallbacks.add(fallback);
    return fallback;
  };
  const transport = wantsMesh
    ? meshTransport(
        relay,
        (signalling) => new Pairing(context, (receive) => carry(signalling, receive)),
        clock,
      )
    : hostingTransport(context, signallingRendezvous(context, relay, carry), { referee });
  return {
    ...transport,
    get directPeers() {
      return [...fallbacks].reduce((sum, fallback) => sum + fallback.directPeers, 0);
    },
  };
}
