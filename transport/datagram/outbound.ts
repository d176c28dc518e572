import { Writer } from '../../sim/bytes.ts';
import { WINDOW_PIECES } from './inbound.ts';
import {
  type Latest,
  MAX_FRAMING_BYTES,
  MAX_PACKET_BYTES,
  MAX_PIECE_BYTES,
  MAX_PIECE_FRAMING_BYTES,
  type Packet,
  type Piece,
} from './packet.ts';
import { SendPacer } from './send-pacer.ts';

/** An ordinary message up to this size rides in every packet until it is acknowledged. */
const MAX_REPEATED_BYTES = 600;
const MAX_REMEMBERED_PACKETS = 2048;
const FIRST_RTT_MS = 300;
/** On top of the round trip, before a piece is taken for lost. */
const LOSS_MARGIN_MS = 40;
const NEVER = Number.NEGATIVE_INFINITY;

interface Queued extends Piece {
  readonly isRepeated: boolean;
  sentAtMs: number;
  isAcked: boolean;
}

type Contents = Pick<Packet, 'latest' | 'pieces' | 'wantsMask'>;
type Newest = { readonly bytes: Uint8Array; readonly fence: number; wasSent: boolean };

/** The pieces of one kind, from the first that is unacknowledged. */
class Lane {
  count = 0;
  readonly pieces: Queued[] = [];

  unacked(): Queued[] {
    return this.pieces.slice(0, WINDOW_PIECES).filter(({ isAcked }) => !isAcked);
  }

  trim(): void {
    const first = this.pieces.findIndex(({ isAcked }) => !isAcked);
    if (first !== 0) this.pieces.splice(0, first < 0 ? this.pieces.length : first);
  }
}

/** A link's unacknowledged messages, and the choice of what goes into its next packet. */
export class Outbound {
  rttMs = FIRST_RTT_MS;
  /** Bytes that have not been sent once. */
  backlog = 0;
  private hasRtt = false;
  private readonly ordinary = new Lane();
  private readonly bulk = new Lane();
  private readonly pacer = new SendPacer();
  private newest: Newest | undefined;
  private readonly sent = new Map<number, { atMs: number; pieces: Queued[]; newest: Newest | undefined }>();

  get isEmpty(): boolean {
    return !this.newest && this.ordinary.pieces.length + this.bulk.pieces.length === 0;
  }

  /** Whether a message that every packet repeats is still unacknowledged. */
  get repeats(): boolean {
    return !!this.newest || this.ordinary.pieces.some((piece) => piece.isRepeated && !piece.isAcked);
  }

  add(given: Uint8Array, isBulk: boolean): void {
    // A bulk message starts with its fence: the count of ordinary pieces sent before it. The receiver
    // delivers those first, so that bulk never overtakes, say, a hello.
    const message = isBulk
      ? new Writer(given.length + 4).uint32(this.ordinary.count).raw(given).take()
      : given;
    const lane = isBulk ? this.bulk : this.ordinary;
    const isRepeated = !isBulk && message.length <= MAX_REPEATED_BYTES;
    this.backlog += message.length;
    for (let from = 0, continues = true; continues; from += MAX_PIECE_BYTES) {
      continues = from + MAX_PIECE_BYTES < message.length;
      const bytes = message.subarray(from, from + MAX_PIECE_BYTES);
      const index = lane.count++;
      lane.pieces.push({ isBulk, index, continues, bytes, isRepeated, sentAtMs: NEVER, isAcked: false });
    }
  }

  replaceLatest(bytes: Uint8Array): void {
    this.newest = { bytes, fence: this.ordinary.count, wasSent: false };
  }

  /** When the pacer next lets a new or overdue piece be sent. */
  dueAt(): number {
    let oldestMs = Number.POSITIVE_INFINITY;
    for (const lane of [this.ordinary, this.bulk])
      for (const { sentAtMs } of lane.unacked()) oldestMs = Math.min(oldestMs, sentAtMs);
    return Math.max(oldestMs + this.lostAfterMs, this.pacer.opensAtMs);
  }

  /**
   * Chooses what goes into a packet. Of several packets sent at once, only the first is primary: it carries
   * the repeated messages, which the pacer does not count.
   */
  fill(number: number, nowMs: number, isPrimary: boolean): Contents {
    const newest = isPrimary ? this.newest : undefined;
    const ordinary = this.ordinary.unacked();
    const pieces: Queued[] = [];
    let space = MAX_PACKET_BYTES - MAX_FRAMING_BYTES - (newest?.bytes.length ?? 0);
    let wantsMask = false;
    const take = (piece: Queued): boolean => {
      const size = piece.bytes.length + MAX_PIECE_FRAMING_BYTES;
      if (size > space) return false;
      space -= size;
      if (piece.sentAtMs === NEVER) this.backlog -= piece.bytes.length;
      piece.sentAtMs = nowMs;
      pieces.push(piece);
      return true;
    };
    if (isPrimary) {
      const repeated = ordinary.filter(({ isRepeated }) => isRepeated);
      // Where not all fit, the new ones go first and the rest take turns.
      for (const piece of repeated.sort((a, b) => a.sentAtMs - b.sentAtMs || a.index - b.index))
        if (!take(piece)) wantsMask = true;
      pieces.sort((a, b) => a.index - b.index);
    }
    if (nowMs >= this.pacer.opensAtMs) {
      const spaceBefore = space;
      for (const piece of [...ordinary, ...this.bulk.unacked()])
        if (piece.sentAtMs + this.lostAfterMs <= nowMs && !take(piece)) break;
      if (space < spaceBefore) {
        wantsMask = true;
        this.pacer.spend(spaceBefore - space, nowMs);
      }
    }
    if (newest || pieces.length > 0) this.sent.set(number, { atMs: nowMs, pieces, newest });
    this.sent.delete(number - MAX_REMEMBERED_PACKETS);
    return { pieces, wantsMask, latest: newest && this.fenced(newest, pieces) };
  }

  acknowledge(ack: number, mask: number, nowMs: number): void {
    for (const [number, { atMs, pieces, newest }] of this.sent) {
      const age = ack - number;
      if (age < 0) break;
      const hasArrived = age === 0 || (age <= 32 && (mask >>> (age - 1)) & 1);
      if (hasArrived || age > 32) this.sent.delete(number);
      if (!hasArrived) continue;
      if (age === 0) {
        this.rttMs += (nowMs - atMs - this.rttMs) / (this.hasRtt ? 8 : 1);
        this.hasRtt = true;
      }
      if (newest === this.newest) this.newest = undefined;
      for (const piece of pieces) {
        if (!piece.isAcked) this.pacer.delivered(piece.bytes.length, nowMs, this.rttMs);
        piece.isAcked = true;
      }
    }
    this.ordinary.trim();
    this.bulk.trim();
  }

  private get lostAfterMs(): number {
    return 1.25 * this.rttMs + LOSS_MARGIN_MS;
  }

  /** The fence is left out if every earlier ordinary piece is acknowledged or is in this packet. */
  private fenced(newest: Newest, included: readonly Queued[]): Latest {
    const isAhead = this.ordinary.pieces.some(
      (piece) => piece.index < newest.fence && !piece.isAcked && !included.includes(piece),
    );
    const isRepeat = newest.wasSent;
    newest.wasSent = true;
    return { bytes: newest.bytes, isRepeat, fence: isAhead ? newest.fence : 0 };
  }
}
