import { pack, tryUnpack } from '../../engine/protocol/shape.ts';
import { type DatagramContext, DatagramLink } from '../datagram/datagram-link.ts';
import type { Channel, ChannelEvents } from './channel.ts';
import { type ChannelMessage, channelMessage, MAX_NUMBERED_BYTES } from './messages.ts';

/** A channel that has not opened by now is given up. */
const OPENING_MS = 10_000;
/** With this much waiting to be sent, the channel is offered no more messages. */
const BUSY_BYTES = 16 * 1024;
/** Only acknowledgements and echoes pile up beyond that, for an end that sends but does not receive. */
const MAX_BACKLOG_BYTES = 2 * BUSY_BYTES;
/** A message's kind, two numbers and length. */
const MAX_HEADER_BYTES = 19;
/** A channel is authenticated already, so its link needs no secret nonces. */
const NONCES = { client: [0, 1], relay: [1, 0] } as const;

export type Side = keyof typeof NONCES;

export interface ChannelLinkPorts {
  /**
   * The receiver's rate limit; false closes the channel. It is asked for each packet. It is asked again, with 0 bytes,
   * for each further message in that packet, so that packing many into one does not get round a limit on messages.
   */
  mayRead(bytes: number): boolean;
  open(): void;
  message(message: ChannelMessage): void;
  /** Called once, also if the channel never opened, and also after `close`. */
  closed(): void;
}

/** One channel's life, and the datagram link on it that delivers its messages once and in order. */
export class ChannelLink {
  isOpen = false;
  private isClosed = false;
  private channel: Channel | undefined;
  private readonly link: DatagramLink;
  private readonly cancelTimeout: () => void;
  private messagesInPacket = 0;

  constructor(
    context: DatagramContext,
    private readonly side: Side,
    private readonly ports: ChannelLinkPorts,
  ) {
    this.cancelTimeout = context.clock.after(OPENING_MS, () => this.close());
    this.link = new DatagramLink(context, {
      maxMessageBytes: MAX_NUMBERED_BYTES + MAX_HEADER_BYTES,
      send: (packet) => this.channel?.send(packet),
      done: () => this.close(),
    });
    this.link.events = { message: (bytes) => this.read(bytes), close() {} };
  }

  get traffic(): { readonly up: number; readonly down: number } {
    return this.link.traffic;
  }

  get isBusy(): boolean {
    return this.link.backlog > BUSY_BYTES;
  }

  /** A channel that cannot be made, as when a browser has too many, counts as one that has closed. */
  connect(make: (events: ChannelEvents) => Channel): void {
    try {
      this.channel = make({
        open: () => this.open(),
        packet: (bytes) => this.receive(bytes),
        close: () => this.close(),
      });
    } catch {
      this.close();
    }
  }

  send(message: ChannelMessage): void {
    this.link.send(pack(channelMessage, message));
    if (this.link.backlog > MAX_BACKLOG_BYTES) this.close();
  }

  /** Drops whatever has not arrived. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.isOpen = false;
    this.cancelTimeout();
    this.link.end('the channel closed');
    this.channel?.close();
    this.channel = undefined;
    this.ports.closed();
  }

  private open(): void {
    if (this.isOpen || this.isClosed) return;
    this.isOpen = true;
    this.cancelTimeout();
    const [own, other] = NONCES[this.side];
    this.link.start(Uint8Array.of(own), Uint8Array.of(other));
    this.ports.open();
  }

  private receive(packet: Uint8Array): void {
    // node-datachannel queues each kind of event apart, so a packet can come before `open`. It will be repeated.
    if (!this.isOpen) return;
    this.messagesInPacket = 0;
    if (this.ports.mayRead(packet.length)) this.link.receive(packet);
    else this.close();
  }

  private read(bytes: Uint8Array): void {
    const mayRead = this.messagesInPacket++ === 0 || this.ports.mayRead(0);
    const message = mayRead && tryUnpack(channelMessage, bytes);
    if (message) this.ports.message(message);
    else this.close();
  }
}
