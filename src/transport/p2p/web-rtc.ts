import type { Station } from '../../engine/datagram/datagram-link.ts';
import { Detour } from '../../engine/datagram/detour.ts';
import { dialGate, Gate, type OpenPipe } from '../../engine/datagram/gate.ts';
import { plainSecrets } from '../../engine/datagram/handshake.ts';
import { Pairing } from '../../engine/datagram/pairing.ts';
import type { Dial, Signalling } from '../../engine/link.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { meshTransport } from '../mesh.ts';
import type { Transport } from '../transport.ts';
import { dialWebSocket } from '../web-socket.ts';
import { DataChannels } from './data-channels.ts';
import { dialLater, hostingTransport, NO_HOST, type OpenVenue } from './hosting.ts';
import { HOST, Meeting } from './meeting.ts';
import { isMesh, type PeerToPeerOptions, randomBytes, systemStation } from './station.ts';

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

type Carry = (signalling: Signalling, receive: (peer: number, packet: Uint8Array) => void) => Detour;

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
export function meetingVenue(station: Station, relay: Dial, carry: Carry): OpenVenue {
  return (house, request, fail) => {
    let gate: Gate | undefined;
    /** A guest's links that are still open or lingering; only the newest is heard. */
    const pipes: Parameters<OpenPipe>[0][] = [];
    let isClosed = false;
    let found: (dial: Dial) => void;
    const way = new Promise<Dial>((resolve) => {
      found = resolve;
    });
    const meeting = new Meeting(relay, station.clock, request, house.mayHost, {
      fail,
      role(isHost) {
        if (!isHost) found(dialGate(station, openPipe));
        else if (!house.mayHost)
          fail(new LockstepError('no-room', `nobody hosts room ${JSON.stringify(request.hello.room)}`));
        else {
          gate = new Gate(station, (guest, packet) => detour.send(Number(guest), packet), house.accept);
          found(house.dial);
        }
      },
    });
    const detour = carry(meeting, (peer, packet) =>
      gate ? gate.receive(String(peer), packet) : pipes.at(-1)?.packet(packet),
    );
    const finish = (): void => {
      detour.close();
      meeting.close();
    };
    const openPipe: OpenPipe = (events) => {
      pipes.push(events);
      return {
        send(packet) {
          if (events !== pipes.at(-1)) return;
          if (meeting.lacksHost && !detour.isDirect(HOST)) station.defer(() => events.close(NO_HOST));
          else detour.send(HOST, packet);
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
        if (gate) gate.close(finish);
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
  const station = systemStation(plainSecrets(randomBytes));
  const { clock } = station;
  const detours = new Set<Detour>();
  const carry: Carry = (signalling, receive) => {
    const detour = new Detour(signalling, clock, (ports) => new DataChannels(ports, open), receive);
    for (const earlier of detours) if (earlier.isClosed) detours.delete(earlier);
    detours.add(detour);
    return detour;
  };
  const transport = wantsMesh
    ? meshTransport(
        relay,
        (signalling) => new Pairing(station, (receive) => carry(signalling, receive)),
        clock,
      )
    : hostingTransport(station, meetingVenue(station, relay, carry), { referee });
  return {
    ...transport,
    get directPeers() {
      return [...detours].reduce((sum, detour) => sum + detour.directPeers, 0);
    },
  };
}
