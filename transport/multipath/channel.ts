import type { Answer, Offer } from './messages.ts';

/** An unreliable, authenticated path for packets: a WebRTC data channel, or a model of one. */
export interface Channel {
  send(packet: Uint8Array): void;
  close(): void;
}

/** No event comes before the channel has been returned. Those that come after its `close` are ignored. */
export interface ChannelEvents {
  open(): void;
  packet(bytes: Uint8Array): void;
  close(): void;
}

export interface OfferedChannel extends Channel {
  readonly offer: Offer;
  /** Returns false if the answer is of no use. */
  accept(answer: Answer): boolean;
}

/** Makes the relay's end of a channel, or throws. */
export type OfferChannel = (events: ChannelEvents) => OfferedChannel;

/** Makes the client's end of a channel, or throws. */
export type AnswerChannel = (
  offer: Offer,
  events: ChannelEvents & { answer(answer: Answer): void },
) => Channel;
