// One link over two paths: a socket, which is always there, and a data channel, which may come and go.
//
// A message on the socket is sent as it is. One on the channel gets a number, and is kept until the other end
// has acknowledged it. Two rules keep the order. Before anything goes on the socket, the unacknowledged messages
// are copied to it, so what comes from the socket never has to wait. And before the channel is used again, a
// fence goes on the socket, for which the receiver holds the channel's later messages back.
import type { Link } from '../../engine/protocol/link.ts';
import { pack, tryUnpack } from '../../engine/protocol/shape.ts';
import { Alarm } from '../../engine/time/clock.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { ChannelHealth } from './channel-health.ts';
import { ChannelLink, type Side } from './channel-link.ts';
import {
  type ChannelMessage,
  FIRST_KIND,
  MAX_NUMBERED_BYTES,
  type SocketMessage,
  socketMessage,
  WINDOW_MESSAGES,
} from './messages.ts';

/** An acknowledgement waits this long for a message to ride on. */
const ACK_MS = 100;
const NEVER = Number.POSITIVE_INFINITY;

export interface MultipathPorts {
  message(bytes: Uint8Array): void;
  /** Returns false for a kind that this end should not be sent. */
  signal(message: SocketMessage): boolean;
  /** See `ChannelLinkPorts`. */
  mayRead?(bytes: number): boolean;
  /** This end's messages have moved to the channel, or back to the socket. */
  moved?(toChannel: boolean): void;
  /** An acknowledgement is overdue, so this end is about to move back. */
  overdue?(): void;
  channelClosed?(): void;
  /** The link has ended, for whatever reason. */
  stopped(): void;
}

interface Unacknowledged {
  readonly number: number;
  readonly bytes: Uint8Array;
  readonly sentAtMs: number;
  isCopied: boolean;
}

/** Sends short messages on the channel while that works, and all others on the socket. */
export class MultipathLink implements Link {
  isStopped = false;
  /** The link must not keep its program running, so it is to have no more channels. */
  isUnrefed = false;
  private channel: ChannelLink | undefined;
  /** Set while the channel is open. */
  private health: ChannelHealth | undefined;
  private readonly alarm: Alarm;
  /** On the socket, and on channels that have closed. */
  private readonly counted = { up: 0, down: 0 };

  private numbered = 0;
  private acknowledged = 0;
  private unacknowledged: Unacknowledged[] = [];
  private needsFence = false;

  private delivered = 0;
  private readonly early = new Map<number, Uint8Array>();
  private ackAtMs = NEVER;

  /** `socket` must deliver every message in the order sent. */
  constructor(
    private readonly context: DatagramContext,
    private readonly side: Side,
    private readonly socket: Link,
    private readonly ports: MultipathPorts,
  ) {
    this.alarm = new Alarm(context.clock, () => this.tick());
  }

  get isOnChannel(): boolean {
    return this.health?.isFit ?? false;
  }

  get backlog(): number {
    return this.socket.backlog ?? 0;
  }

  get traffic(): { up: number; down: number } {
    const { up = 0, down = 0 } = this.channel?.traffic ?? {};
    return { up: this.counted.up + up, down: this.counted.down + down };
  }

  /** Bulk stays on the socket: a data channel has one congestion window, in which turns would queue behind it. */
  send(bytes: Uint8Array, bulk = false): void {
    if (this.isStopped) return;
    const { channel } = this;
    // The last place in the window is left for a fence.
    const hasRoom = this.numbered - this.acknowledged < WINDOW_MESSAGES - 1 && !channel?.isBusy;
    if (channel && this.isOnChannel && hasRoom && !bulk && bytes.length <= MAX_NUMBERED_BYTES)
      this.sendOnChannel(channel, bytes);
    else {
      this.copyToSocket();
      this.write(bytes);
      this.needsFence ||= !bulk;
    }
  }

  signal(message: SocketMessage): void {
    if (!this.isStopped) this.write(pack(socketMessage, message));
  }

  close(): void {
    this.copyToSocket();
    this.stop();
    this.socket.close();
  }

  /** A channel and its timers would keep the program running, so the socket carries on alone. */
  unref(): boolean {
    this.isUnrefed = true;
    this.alarm.clear();
    this.channel?.close();
    return this.socket.unref?.() === true;
  }

  /** For when the socket has closed. The link ends with it, since only the socket has been admitted. */
  stop(): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.alarm.clear();
    this.channel?.close();
    this.ports.stopped();
  }

  /** Closes any earlier channel, and returns a new one for the caller to connect. */
  newChannel(): ChannelLink {
    this.channel?.close();
    const channel: ChannelLink = new ChannelLink(this.context, this.side, {
      mayRead: (bytes) => this.ports.mayRead?.(bytes) ?? true,
      open: () => {
        this.health = new ChannelHealth(this.context.clock.now());
        this.tick();
      },
      message: (message) => this.receiveFromChannel(channel, message),
      closed: () => {
        this.fallBack();
        Object.assign(this.counted, this.traffic);
        this.channel = undefined;
        this.health = undefined;
        if (!this.isStopped) this.ports.channelClosed?.();
      },
    });
    this.channel = channel;
    return channel;
  }

  /** A frame that makes no sense here is passed on, and its reader refuses it like any other of an unknown kind. */
  receiveFromSocket(frame: Uint8Array): void {
    if (this.isStopped) return;
    this.counted.down += frame.length;
    const message = frame[0] >= FIRST_KIND ? tryUnpack(socketMessage, frame) : undefined;
    if (!message || !this.takeFromSocket(message)) this.ports.message(frame);
  }

  private takeFromSocket(message: SocketMessage): boolean {
    if (message.kind !== 'copy' && message.kind !== 'fence') return this.ports.signal(message);
    if (message.number === this.delivered) this.deliver(message.kind === 'copy' ? message.bytes : undefined);
    return message.number < this.delivered;
  }

  private receiveFromChannel(channel: ChannelLink, message: ChannelMessage): void {
    const ahead = message.kind === 'message' ? message.number - this.delivered : -1;
    if (message.delivered > this.numbered || ahead >= WINDOW_MESSAGES) {
      channel.close();
      return;
    }
    const nowMs = this.context.clock.now();
    this.acknowledge(message.delivered, nowMs);
    if (message.kind === 'probe') channel.send({ kind: 'echo', delivered: this.report() });
    else if (message.kind === 'echo') this.takeEcho(nowMs);
    else if (message.kind === 'message' && ahead === 0) this.deliver(message.bytes);
    else if (message.kind === 'message' && ahead > 0) this.early.set(message.number, message.bytes);
  }

  private takeEcho(nowMs: number): void {
    if (this.isOnChannel) return;
    this.health?.echoed(nowMs);
    if (this.isOnChannel) this.ports.moved?.(true);
    this.setAlarm();
  }

  private acknowledge(count: number, nowMs: number): void {
    const { unacknowledged } = this;
    this.acknowledged = Math.max(this.acknowledged, count);
    if (!(unacknowledged[0]?.number < count)) return;
    this.health?.acknowledged(nowMs - unacknowledged[0].sentAtMs);
    this.unacknowledged = unacknowledged.filter(({ number }) => number >= count);
    this.setAlarm();
  }

  /** Takes the next number, with nothing to deliver if that is a fence, and then those that waited for it. */
  private deliver(first: Uint8Array | undefined): void {
    this.ackAtMs = Math.min(this.ackAtMs, this.context.clock.now() + ACK_MS);
    let bytes = first;
    do {
      this.early.delete(this.delivered++);
      if (bytes) this.ports.message(bytes);
      bytes = this.early.get(this.delivered);
    } while (bytes && !this.isStopped);
    this.setAlarm();
  }

  /** The count for a message that is about to go on the channel, which makes a separate acknowledgement needless. */
  private report(): number {
    this.ackAtMs = NEVER;
    return this.delivered;
  }

  private sendOnChannel(channel: ChannelLink, bytes: Uint8Array): void {
    if (this.needsFence) this.signal({ kind: 'fence', number: this.numbered++ });
    this.needsFence = false;
    const number = this.numbered++;
    this.unacknowledged.push({ number, bytes, sentAtMs: this.context.clock.now(), isCopied: false });
    channel.send({ kind: 'message', delivered: this.report(), number, bytes });
    this.setAlarm();
  }

  private write(frame: Uint8Array): void {
    this.counted.up += frame.length;
    this.socket.send(frame);
  }

  private copyToSocket(): void {
    for (const message of this.unacknowledged) {
      if (!message.isCopied) this.signal({ kind: 'copy', number: message.number, bytes: message.bytes });
      message.isCopied = true;
    }
  }

  private fallBack(): void {
    if (!this.isOnChannel) return;
    this.health?.failed(this.context.clock.now());
    this.copyToSocket();
    this.unacknowledged = [];
    this.ports.moved?.(false);
  }

  private overdueAtMs({ patienceMs }: ChannelHealth): number {
    return (this.unacknowledged[0]?.sentAtMs ?? NEVER) + patienceMs;
  }

  private setAlarm(): void {
    const { health } = this;
    if (health) this.alarm.set(Math.min(this.ackAtMs, health.probeAtMs, this.overdueAtMs(health)));
  }

  private tick(): void {
    const { channel, health } = this;
    if (!channel || !health) return;
    const nowMs = this.context.clock.now();
    if (nowMs >= this.overdueAtMs(health)) {
      this.ports.overdue?.();
      this.fallBack();
    }
    if (nowMs >= health.probeAtMs) {
      health.probed(nowMs);
      channel.send({ kind: 'probe', delivered: this.report() });
    }
    if (nowMs >= this.ackAtMs) channel.send({ kind: 'ack', delivered: this.report() });
    this.setAlarm();
  }
}
