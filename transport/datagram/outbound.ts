import { Writer } from '../../sim/bytes.ts';
import { CongestionControl, type Departure } from './congestion-control.ts';
import { WINDOW_PIECES } from './inbound.ts';
import {
  type Latest,
  MASK_PACKETS,
  MAX_FRAMING_BYTES,
  MAX_PACKET_BYTES,
  MAX_PIECE_BYTES,
  MAX_PIECE_FRAMING_BYTES,
  type Packet,
  type Piece,
} from './packet.ts';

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

interface SentPacket {
  readonly atMs: number;
  readonly pieces: readonly Queued[];
  readonly newest: Newest | undefined;
  /** Set if some of the pieces were paced. */
  readonly departure: Departure | undefined;
}

/** The pieces of one kind, from the first that is unacknowledged. */
class Lane {
  count = 0;
  /** Sent and not acknowledged. */
  inFlightBytes = 0;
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
  private readonly control = new CongestionControl();
  private newest: Newest | undefined;
  private readonly sent = new Map<number, SentPacket>();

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
    const lane = this.laneOf(isBulk);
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

  /** When congestion control next lets a new or overdue piece be sent. */
  dueAt(): number {
    let oldestMs = Number.POSITIVE_INFINITY;
    for (const lane of [this.ordinary, this.bulk])
      for (const piece of lane.unacked())
        if (this.fitsWindow(piece)) oldestMs = Math.min(oldestMs, piece.sentAtMs);
    return Math.max(oldestMs + this.lostAfterMs, this.control.opensAtMs);
  }

  /**
   * Chooses what goes into a packet. Of several packets sent at once, only the first is primary: it carries
   * the repeated messages, which are not paced.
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
      if (piece.sentAtMs === NEVER) {
        this.backlog -= piece.bytes.length;
        this.laneOf(piece.isBulk).inFlightBytes += piece.bytes.length;
      }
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
    let departure: Departure | undefined;
    if (nowMs >= this.control.opensAtMs) {
      const spaceBefore = space;
      for (const piece of [...ordinary, ...this.bulk.unacked()])
        if (piece.sentAtMs + this.lostAfterMs <= nowMs && this.fitsWindow(piece) && !take(piece)) break;
      if (space < spaceBefore) {
        wantsMask = true;
        const inFlightBytes = this.ordinary.inFlightBytes + this.bulk.inFlightBytes;
        departure = this.control.sent(spaceBefore - space, inFlightBytes, nowMs);
      }
    }
    if (newest || pieces.length > 0) this.sent.set(number, { atMs: nowMs, pieces, newest, departure });
    this.sent.delete(number - MAX_REMEMBERED_PACKETS);
    return { pieces, wantsMask, latest: newest && this.fenced(newest, pieces) };
  }

  acknowledge(ack: number, mask: number, nowMs: number): void {
    for (const [number, { atMs, pieces, newest, departure }] of this.sent) {
      const age = ack - number;
      if (age < 0) break;
      const hasArrived = age === 0 || (age <= MASK_PACKETS && (mask >>> (age - 1)) & 1);
      if (hasArrived || age > MASK_PACKETS) this.sent.delete(number);
      if (!hasArrived) continue;
      if (newest === this.newest) this.newest = undefined;
      for (const piece of pieces) {
        if (piece.isAcked) continue;
        piece.isAcked = true;
        this.laneOf(piece.isBulk).inFlightBytes -= piece.bytes.length;
        this.control.delivered(piece.bytes.length);
      }
      if (age === 0) {
        this.rttMs += (nowMs - atMs - this.rttMs) / (this.hasRtt ? 8 : 1);
        this.hasRtt = true;
      }
      this.control.observe(nowMs - atMs);
      if (departure) this.control.acknowledged(departure, nowMs);
    }
    this.ordinary.trim();
    this.bulk.trim();
  }

  private laneOf(isBulk: boolean): Lane {
    return isBulk ? this.bulk : this.ordinary;
  }

  /**
   * A piece that is sent again takes its own place in the window. Each lane is held to the window by itself, so
   * that a large turn does not wait for a transfer's acknowledgements.
   */
  private fitsWindow({ sentAtMs, isBulk }: Queued): boolean {
    return sentAtMs !== NEVER || this.laneOf(isBulk).inFlightBytes < this.control.windowBytes;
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
