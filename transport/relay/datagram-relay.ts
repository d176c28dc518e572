import { messageOf } from '../../sim/errors.ts';
import { checkOptions, ofType } from '../../sim/misuse/options.ts';
import { warn } from '../../sim/misuse/warn.ts';
import { plainSecrets } from '../datagram/handshake.ts';
import { dialMultipath } from '../multipath/client-end.ts';
import { QUERY } from '../multipath/messages.ts';
import { randomBytes, systemContext } from '../peer-to-peer/options.ts';
import { roomTransport, type Transport } from '../transport.ts';
import { peerConnectionClass } from '../web-rtc/peer-connection-class.ts';
import { answerWithWebRtc } from '../web-rtc/relay-channel.ts';
import { dialWebSocket, relayUrlOf, type WebSocketOptions } from './web-socket.ts';

/** Options of `datagramRelay`. */
export interface DatagramRelayOptions extends WebSocketOptions {
  /** Makes each WebRTC connection. By default the platform's own, and in Node that of node-datachannel. */
  connectWebRtc?(configuration: RTCConfiguration): RTCPeerConnection;
}

/** What `datagramRelay` returns. */
export interface DatagramRelayTransport extends Transport {
  /** Commands are going as datagrams just now, and not on the socket. */
  readonly usesDatagrams: boolean;
}

/** A later failure would only leave the match on the socket, and nobody would know why. So it is tried now. */
function canConnect(connect: () => RTCPeerConnection): boolean {
  try {
    connect().close();
    return true;
  } catch (cause) {
    warn(`datagramRelay will use only the WebSocket: ${messageOf(cause)}`);
    return false;
  }
}

/**
 * Reaches a relay as `webSocket` does, and moves the turns to an unreliable WebRTC channel whenever the relay
 * offers one and it works. A lost packet then holds up nothing behind it.
 */
export function datagramRelay(url: string | URL, options: DatagramRelayOptions = {}): DatagramRelayTransport {
  checkOptions('datagramRelay', options, { connect: ofType('function'), connectWebRtc: ofType('function') });
  const { connectWebRtc = (configuration) => new (peerConnectionClass())(configuration) } = options;
  const connect = (): RTCPeerConnection => connectWebRtc({ iceServers: [] });
  const address = relayUrlOf(String(url));
  // `searchParams` would encode the rest of the query anew.
  if (canConnect(connect)) address.search += `${address.search && '&'}${QUERY.name}=${QUERY.value}`;
  const context = systemContext(plainSecrets(randomBytes));
  let linksOnChannel = 0;
  const dial = dialMultipath(
    context,
    dialWebSocket(address, options),
    answerWithWebRtc(connect),
    (toChannel) => {
      linksOnChannel += toChannel ? 1 : -1;
    },
  );
  return {
    ...roomTransport(dial, context.clock),
    // The room list and the queues carry no turns, so they need no channel.
    dial: dialWebSocket(url, options),
    get usesDatagrams() {
      return linksOnChannel > 0;
    },
  };
}
