import type { AnswerChannel } from '../multipath/channel.ts';
import type { Offer } from '../multipath/messages.ts';
import { createUnreliableChannel, sendPacket } from './unreliable-channel.ts';

/** What RFC 8445 recommends for a host candidate. It is the only candidate, so any priority would do. */
const PRIORITY = 2_130_706_431;

const withCandidate = ({ sdp, address, port }: Offer): string =>
  `${sdp}a=candidate:1 1 UDP ${PRIORITY} ${address} ${port} typ host\r\n`;

/**
 * Answers a relay's offer with a WebRTC connection. None of this machine's addresses is sent, and no STUN server
 * is needed: the relay replies to wherever the first packet comes from.
 */
export function answerWithWebRtc(connect: () => RTCPeerConnection): AnswerChannel {
  return (offer, events) => {
    const connection = connect();
    let channel: RTCDataChannel | undefined;
    connection.onconnectionstatechange = () => {
      if (connection.connectionState === 'failed') events.close();
    };
    const answer = async (): Promise<void> => {
      await connection.setRemoteDescription({ type: 'offer', sdp: withCandidate(offer) });
      // Not before the offer is set: node-datachannel would make an offer of its own.
      channel = createUnreliableChannel(connection);
      channel.onopen = () => events.open();
      channel.onclose = () => events.close();
      channel.onmessage = ({ data }) => typeof data !== 'string' && events.packet(new Uint8Array(data));
      const local = await connection.createAnswer();
      await connection.setLocalDescription(local);
      const attribute = (name: string): string => local.sdp?.match(`\na=${name}:(.*)`)?.[1] ?? '';
      events.answer({
        ufrag: attribute('ice-ufrag'),
        password: attribute('ice-pwd'),
        fingerprint: attribute('fingerprint'),
      });
    };
    answer().catch(() => events.close());
    return {
      send(packet) {
        if (channel && !sendPacket(channel, packet)) events.close();
      },
      close: () => connection.close(),
    };
  };
}
