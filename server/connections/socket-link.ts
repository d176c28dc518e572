import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { LinkEvents } from '../../engine/protocol/link.ts';
import { RateLimiter } from '../../engine/time/rate-limiter.ts';
import type { Context } from '../context.ts';
import type { Counts } from '../metrics.ts';
import type { ClientLink } from '../rooms/join-attempt.ts';
import { BINARY, FrameWriter, PONG } from './frame-writer.ts';

/** How far ahead of its rates a sender may be. It bounds the work that one socket can cause at a stretch. */
const BURST_MS = 250;
/** After a protocol error ws goes on reading with no rate limit, so the socket is cut once its close frame has left. */
const LINGER_MS = 250;
/** Reading the clock for every message is slow, so the rate limiter is charged in batches of this much. */
const BILLING_MS = 10;

export type SocketEvents = LinkEvents & { expel?(): void };

/** A WebSocket as a link, with the limits on what it may send and on what it may leave unread. */
export class SocketLink implements ClientLink {
  isOpen = true;
  private events: SocketEvents | undefined;
  /** Messages read but not delivered. The socket is paused meanwhile, so they are at most one read's worth. */
  private inbox: Uint8Array[] = [];
  private isFlowing = false;
  private isGone = false;
  private isFaulty = false;
  private readonly limiter = new RateLimiter(BURST_MS);
  private unbilledMs = 0;
  private throttle: NodeJS.Timeout | undefined;
  private readonly frames: FrameWriter;
  private readonly counts: Counts;
  private readonly msPerMessage: number;
  private readonly msPerByte: number;

  /** `onFreed` is called once, when the socket has closed and nothing of it is held. */
  constructor(
    private readonly socket: WebSocket,
    /** What the WebSocket runs on. */
    readonly stream: Duplex,
    private readonly context: Context,
    private onFreed: (() => void) | undefined,
  ) {
    this.frames = new FrameWriter(stream, () => socket.readyState === socket.OPEN);
    this.counts = context.metrics.counts;
    this.msPerMessage = 1000 / context.limits.messagesPerSecond;
    this.msPerByte = 1000 / context.limits.bytesPerSecond;
    socket.on('message', (data: Buffer) => this.receive(data));
    socket.on('ping', (data: Buffer) => {
      this.charge(0);
      this.write(PONG, data);
    });
    socket.on('pong', () => this.charge(0));
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      this.isFaulty = true;
      context.metrics.cuts.inc({ code: code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH' ? 'frame' : 'protocol' });
      setTimeout(() => socket.terminate(), LINGER_MS).unref();
    });
    socket.on('close', () => {
      this.isGone = true;
      if (this.inbox.length === 0) this.free();
    });
  }

  get backlog(): number {
    return this.frames.backlog;
  }

  send(bytes: Uint8Array): void {
    if (!this.write(BINARY, bytes)) return;
    this.counts.messagesOut++;
    this.counts.bytesOut += bytes.length;
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.events = undefined;
    this.isFlowing = false;
    this.frames.flush();
    this.socket.close(1000);
    this.drain();
  }

  /** Closes, and tells the listener. */
  hangUp(): void {
    const { events } = this;
    this.close();
    events?.close('the relay has shut down');
  }

  /** Delivers the messages that were held back, in order, and then new ones as they come. */
  listen(events: SocketEvents): void {
    if (!this.isOpen) {
      // The socket closed while its room was being found, and the new listener must still be told.
      events.close('the socket closed');
      return;
    }
    this.events = events;
    this.drain();
  }

  /** Holds messages back until the next `listen`. */
  hold(): void {
    this.events = undefined;
    this.isFlowing = false;
  }

  /** Counts a message that came by another path towards this link's rates. Returns whether it is within them. */
  chargeFor(bytes: number): boolean {
    this.charge(bytes);
    return !this.throttle;
  }

  /** Returns whether the frame was taken. */
  private write(firstByte: number, payload: Uint8Array): boolean {
    const { socket, frames, context } = this;
    if (socket.readyState !== socket.OPEN) return false;
    if (frames.backlog <= context.limits.backlogBytes) {
      frames.write(firstByte, payload);
      return true;
    }
    // The client is not treated as misbehaving, and keeps its seat: a laptop that sleeps also stops reading.
    context.metrics.cuts.inc({ code: 'backlog' });
    socket.terminate();
    return false;
  }

  private receive(data: Uint8Array): void {
    this.counts.messagesIn++;
    this.counts.bytesIn += data.length;
    if (this.isFlowing || !this.isOpen) {
      this.charge(data.length);
      this.events?.message(data);
    } else {
      this.inbox.push(data);
      this.socket.pause();
    }
  }

  private charge(bytes: number): void {
    this.unbilledMs += Math.max(this.msPerMessage, bytes * this.msPerByte);
    if (this.unbilledMs < BILLING_MS) return;
    const nowMs = this.context.clock.now();
    this.limiter.spend(this.unbilledMs, nowMs);
    this.unbilledMs = 0;
    if (this.limiter.paidAt <= nowMs || this.throttle) return;
    this.counts.throttles++;
    this.isFlowing = false;
    this.socket.pause();
    const release = (): void => {
      this.throttle = undefined;
      this.drain();
    };
    // Wait a little longer than the limit requires, so that each wake-up delivers a batch.
    this.throttle = setTimeout(release, this.limiter.paidAt - nowMs + 0.1 * BURST_MS).unref();
  }

  private drain(): void {
    while (this.events && !this.throttle && this.inbox.length > 0) {
      const data = this.inbox.shift() as Uint8Array;
      this.charge(data.length);
      this.events.message(data);
    }
    if (!this.isOpen) this.inbox = [];
    if (this.inbox.length > 0) return;
    if (this.isGone) this.free();
    else if (!this.throttle) {
      this.isFlowing = this.events !== undefined;
      this.socket.resume();
    }
  }

  private free(): void {
    const { events, onFreed } = this;
    this.onFreed = undefined;
    this.isOpen = false;
    this.events = undefined;
    clearTimeout(this.throttle);
    if (this.isFaulty && events?.expel) events.expel();
    else events?.close('the socket closed');
    onFreed?.();
  }
}
