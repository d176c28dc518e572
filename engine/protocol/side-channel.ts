import { Writer } from '../../sim/bytes.ts';

/** The first byte of a side message says what it is for. */
const CHANNELS = ['transfer', 'chat', 'signal', 'view', 'dispute', 'meshChat', 'message'] as const;
type Handler = (from: number, bytes: Uint8Array) => void;

/** What a side message carries, if it is on this channel. */
export const payloadOn = (channel: (typeof CHANNELS)[number], side: Uint8Array): Uint8Array | undefined =>
  CHANNELS[side[0]] === channel ? side.subarray(1) : undefined;

/** The side message that carries this payload on this channel. */
export const sideMessageOn = (channel: (typeof CHANNELS)[number], payload: Uint8Array): Uint8Array =>
  new Writer(payload.length + 1).byte(CHANNELS.indexOf(channel)).raw(payload).take();

/** Messages between peers, outside the log, which a room forwards unread. */
export class SideChannel {
  private readonly handlers: (Handler | undefined)[] = [];

  constructor(private readonly carry: (to: number, bytes: Uint8Array) => void) {}

  /** Registers a channel's handler, and returns the function that sends on it. */
  open(channel: (typeof CHANNELS)[number], handler: Handler): (to: number, bytes: Uint8Array) => void {
    this.handlers[CHANNELS.indexOf(channel)] = handler;
    return (to, bytes) => this.carry(to, sideMessageOn(channel, bytes));
  }

  receive(from: number, bytes: Uint8Array): void {
    this.handlers[bytes[0]]?.(from, bytes.subarray(1));
  }
}
