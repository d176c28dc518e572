import type { CloseCause, LinkEvents, PeerLink } from '../../engine/protocol/link.ts';
import { MAX_TURN_BYTES } from '../../engine/protocol/messages.ts';
import { widen } from '../../engine/protocol/serial-number.ts';
import { Alarm, type Clock } from '../../engine/time/clock.ts';
import { FreezeDetector } from '../../engine/time/freeze-detector.ts';
import { wholeNumber } from '../../sim/errors.ts';
import { Arrivals, Assembler, BulkQueue, LatestQueue } from './inbound.ts';
import { Outbound } from './outbound.ts';
import {
  type DroppedDatagrams,
  joined,
  MAX_LATEST_BYTES,
  type Packet,
  readPacket,
  type Secrets,
  type Signer,
  writePacket,
} from './packet.ts';
import { Redundancy } from './redundancy.ts';

/** Just over a usual turn, so that repeats and acknowledgements ride on packets that go anyway. */
const REPEAT_MS = 60;
/** Paced pieces are acknowledged this soon, because their sender sets its rate by the acknowledgements. */
const PROMPT_ACK_MS = 4;
/** And at once after this many packets, so that each is in several masks even on a fast link. */
const PROMPT_ACK_PACKETS = 8;
/** An idle link still sends this often, which also keeps a NAT's mapping open. */
const KEEP_ALIVE_MS = 1000;
export const LINK_SILENCE_MS = 15_000;
/** How long, beyond two round trips, a closed link goes on trying to deliver. */
const LINGER_MS = 2000;
/** The closing packet is never acknowledged, so it is sent this many times. */
const CLOSE_REPEATS = 3;
const MAX_MESSAGE_BYTES = 2 * MAX_TURN_BYTES;
const MAX_WAITING_BYTES = 4 * 1024 * 1024;
const MAX_BACKLOG_BYTES = 2 * MAX_MESSAGE_BYTES;

/** What all of one program's datagram links share. */
export interface DatagramContext {
  readonly clock: Clock;
  readonly secrets: Secrets;
  readonly dropped: DroppedDatagrams;
  /** Runs a job once the present one is done, so that what is sent in one instant shares a packet. */
  defer(job: () => void): void;
}

export interface Pipe {
  /** The packet may be lost, repeated or overtaken. */
  send(packet: Uint8Array): void;
  /** The link will send nothing more. */
  done(): void;
  readonly maxMessageBytes?: number;
}

/** Reliable and latest-wins messages over packets, each of which repeats what is unacknowledged. */
export class DatagramLink implements PeerLink {
  readonly traffic = { up: 0, down: 0 };
  /** Unset once this end has closed. */
  events: (LinkEvents & { latest?(bytes: Uint8Array): void }) | undefined;
  private signers: { own: Signer; other: Signer } | undefined;
  private readonly outbound = new Outbound();
  private readonly arrivals = new Arrivals();
  private readonly ordinary = new Assembler();
  private readonly bulk = new BulkQueue();
  private readonly latest = new LatestQueue();
  private readonly redundancy = new Redundancy();
  private readonly alarm: Alarm;
  private number = 0;
  private sentAtMs = Number.NEGATIVE_INFINITY;
  private ackAtMs = Number.POSITIVE_INFINITY;
  private unackedPackets = 0;
  private readonly freezes = new FreezeDetector(KEEP_ALIVE_MS, 0);
  private silentMs = 0;
  private hasUrgentData = false;
  private isDeferred = false;
  private givesUpAtMs: number | undefined;
  private closesSent = 0;
  private isDone = false;

  constructor(
    private readonly context: DatagramContext,
    private readonly pipe: Pipe,
  ) {
    this.alarm = new Alarm(context.clock, () => this.tick());
  }

  get backlog(): number {
    return this.outbound.backlog;
  }

  /**
   * Starts sending; until now, messages were only queued. The other end passes the same two nonces, swapped.
   */
  start(own: Uint8Array, other: Uint8Array): void {
    const { secrets, clock } = this.context;
    const signer =
      (key: Uint8Array): Signer =>
      (bytes) =>
        secrets.tag(key, bytes);
    this.signers = { own: signer(joined(own, other)), other: signer(joined(other, own)) };
    this.freezes.tick(clock.now());
    this.flushSoon();
  }

  send(bytes: Uint8Array, bulk = false): void {
    if (!this.isOpen) return;
    this.outbound.add(bytes, bulk);
    this.hasUrgentData ||= !bulk;
    this.flushSoon();
  }

  sendLatest(bytes: Uint8Array): void {
    wholeNumber('the size of a latest-wins message', bytes.length, 0, MAX_LATEST_BYTES);
    if (!this.isOpen) return;
    this.outbound.replaceLatest(bytes);
    this.hasUrgentData = true;
    this.flushSoon();
  }

  close(): void {
    if (!this.isOpen) return;
    this.events = undefined;
    this.givesUpAtMs = this.context.clock.now() + LINGER_MS + 2 * this.outbound.rttMs;
    this.hasUrgentData = true;
    if (this.signers) this.flushSoon();
    else this.end('closed');
  }

  /** Stops at once. Fires the close event, unless this end has called `close`. */
  end(reason: string, cause?: CloseCause): void {
    if (this.isDone) return;
    const { events } = this;
    this.isDone = true;
    this.events = undefined;
    this.alarm.clear();
    this.pipe.done();
    events?.close(reason, cause);
  }

  /** `onAuthentic` is called if the packet is new and rightly tagged, before any event that it causes. */
  receive(bytes: Uint8Array, onAuthentic?: () => void): void {
    const { arrivals, signers, context } = this;
    const packet = signers && !this.isDone ? readPacket(bytes, arrivals.newest, signers.other) : 'stray';
    const fault = typeof packet === 'string' ? packet : arrivals.admit(packet.number, packet.wantsMask);
    if (fault) context.dropped[fault]++;
    else {
      this.traffic.down += bytes.length;
      onAuthentic?.();
      this.accept(packet as Packet, context.clock.now());
    }
  }

  private get isOpen(): boolean {
    return !this.isDone && this.givesUpAtMs === undefined;
  }

  private accept(packet: Packet, nowMs: number): void {
    const { pieces, latest } = packet;
    this.silentMs = 0;
    this.freezes.tick(nowMs);
    const ack = widen(packet.ack, this.number);
    this.outbound.acknowledge(ack, packet.mask, nowMs);
    this.redundancy.acknowledged(ack, packet.mask);
    this.redundancy.received(this.arrivals.newest, this.arrivals.mask);
    if (latest || pieces.length > 0)
      this.ackAtMs = Math.min(this.ackAtMs, nowMs + (packet.wantsMask ? PROMPT_ACK_MS : REPEAT_MS));
    if (packet.wantsMask && ++this.unackedPackets >= PROMPT_ACK_PACKETS) {
      this.ackAtMs = nowMs;
      this.flushSoon();
    }
    for (const piece of pieces) (piece.isBulk ? this.bulk.assembler : this.ordinary).add(piece);
    if (latest) this.latest.add(latest, packet.number);
    this.deliver(this.ordinary, () => this.ordinary.next());
    const newest = this.latest.next(this.ordinary.count);
    if (newest) this.events?.latest?.(newest);
    this.deliver(this.bulk.assembler, () => this.bulk.next(this.ordinary.count));
    if (this.bulk.waitingBytes > MAX_WAITING_BYTES)
      this.end('too many messages wait for one that does not come');
    if (packet.closes) this.end('the other end closed');
    if (!this.isDone) this.alarm.set(this.deadline());
  }

  private deliver(assembler: Assembler, next: () => Uint8Array | undefined): void {
    const { maxMessageBytes = MAX_MESSAGE_BYTES } = this.pipe;
    let message = next();
    for (; message && message.length <= maxMessageBytes; message = next()) this.events?.message(message);
    if (message || assembler.heldBytes > maxMessageBytes)
      this.end(`a message is over the limit of ${maxMessageBytes} bytes`);
  }

  private flushSoon(): void {
    if (this.isDeferred) return;
    this.isDeferred = true;
    this.context.defer(() => {
      this.isDeferred = false;
      this.tick();
    });
  }

  /**
   * When the next primary packet is due: the kind that carries the repeats, and that congestion control
   * never holds back.
   */
  private primaryDueAt(): number {
    const isWaiting = this.outbound.repeats || !this.isOpen;
    // Repeats slow down during a silence, since a long one means an outage and not a lost packet.
    const waitMs = isWaiting ? Math.max(REPEAT_MS, this.silentMs / 16) : KEEP_ALIVE_MS;
    const copyAtMs = isWaiting ? this.redundancy.dueAtMs : Number.POSITIVE_INFINITY;
    return Math.min(this.ackAtMs, this.sentAtMs + waitMs, copyAtMs);
  }

  private deadline(): number {
    return Math.min(this.primaryDueAt(), this.outbound.dueAt());
  }

  private tick(): void {
    const { signers, outbound } = this;
    if (this.backlog > MAX_BACKLOG_BYTES) this.end('the other end takes too long to receive');
    if (!signers || this.isDone) return;
    const nowMs = this.context.clock.now();
    this.silentMs += this.freezes.tick(nowMs);
    if (this.hasUrgentData || nowMs >= this.primaryDueAt()) this.emit(signers.own, nowMs, true);
    while (nowMs >= outbound.dueAt()) this.emit(signers.own, nowMs, false);
    if (this.silentMs > LINK_SILENCE_MS || this.closesSent === CLOSE_REPEATS)
      this.end(`no answer for ${LINK_SILENCE_MS / 1000} s`);
    else this.alarm.set(this.deadline());
  }

  private emit(sign: Signer, nowMs: number, isPrimary: boolean): void {
    const { arrivals, outbound, redundancy, givesUpAtMs } = this;
    const closes = isPrimary && givesUpAtMs !== undefined && (outbound.isEmpty || nowMs >= givesUpAtMs);
    const number = ++this.number;
    const contents = outbound.fill(number, nowMs, isPrimary);
    const mask = redundancy.takeReport() || arrivals.isMaskWanted ? arrivals.mask : 0;
    const packet = writePacket({ number, ack: arrivals.newest, mask, closes, ...contents }, sign);
    if (closes) this.closesSent++;
    if (isPrimary) this.sentAtMs = nowMs;
    if (this.hasUrgentData) {
      const copyBytes = contents.pieces.reduce(
        (rest, { isBulk, bytes }) => rest - (isBulk ? bytes.length : 0),
        packet.length,
      );
      redundancy.sentNew(copyBytes, !!contents.latest, nowMs);
    } else if (isPrimary && nowMs >= redundancy.dueAtMs) redundancy.sentCopy(nowMs);
    this.hasUrgentData = false;
    this.ackAtMs = Number.POSITIVE_INFINITY;
    this.unackedPackets = 0;
    this.traffic.up += packet.length;
    this.pipe.send(packet);
  }
}
