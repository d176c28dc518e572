// What a client and a relay add to their connection in order to use a data channel beside the socket.
// docs/protocol.md describes it byte by byte.
import { bytes, text, uint, union, type ValueOf } from '../../engine/protocol/shape.ts';

/**
 * A client asks for a channel with this in its URL's query, which a relay that has none ignores. The value
 * stands for these messages and the datagram format together. If either changes, it must change too.
 */
export const QUERY = { name: 'datagrams', value: '1' } as const;
/** No message of a room or of the signalling service starts with this byte or a higher one. */
export const FIRST_KIND = 128;
/** A longer message goes on the socket. Its copy would not fit the lowest limit that a relay can put on a frame. */
export const MAX_NUMBERED_BYTES = 1000;
/** Numbered messages that may be unacknowledged at once, and so the most that a receiver holds back. */
export const WINDOW_MESSAGES = 128;

const numbered = { number: uint(), bytes: bytes(MAX_NUMBERED_BYTES) };
/** How many numbered messages the sender of this one has delivered. */
const delivered = uint();

export const socketMessage = union(
  {
    offer: { attempt: uint(), address: text(45), port: uint(65_535), sdp: text(4096) },
    answer: { attempt: uint(), ufrag: text(256), password: text(256), fingerprint: text(256) },
    /** A message that was sent on the channel, and may not have arrived. */
    copy: numbered,
    /** Takes up a number, so that later messages on the channel wait for all that the socket has carried. */
    fence: { number: uint() },
    keepAlive: {},
  },
  FIRST_KIND,
);

export const channelMessage = union({
  message: { delivered, ...numbered },
  ack: { delivered },
  probe: { delivered },
  echo: { delivered },
});

export type SocketMessage = ValueOf<typeof socketMessage>;
export type ChannelMessage = ValueOf<typeof channelMessage>;
export type Offer = Omit<Extract<SocketMessage, { kind: 'offer' }>, 'kind' | 'attempt'>;
export type Answer = Omit<Extract<SocketMessage, { kind: 'answer' }>, 'kind' | 'attempt'>;
