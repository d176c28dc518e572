import { widen } from '../../engine/protocol/serial-number.ts';
import { Reader, sameBytes } from '../../sim/bytes.ts';
import { joined, type Latest, MASK_PACKETS, MAX_PIECE_BYTES, type Piece } from './packet.ts';

/** Pieces of one kind that may be on their way at once, and so the most that a receiver holds out of order. */
export const WINDOW_PIECES = 512;
const FENCE_BYTES = 4;

/** Which packets have arrived. */
export class Arrivals {
  newest = 0;
  /** Bit n: packet `newest - 1 - n` has arrived. */
  mask = 0;
  private maskWantedThrough = -1;

  /** Whether one of the packets that the mask covers asked for it. */
  get isMaskWanted(): boolean {
    return this.newest <= this.maskWantedThrough;
  }

  /** Returns why the packet must be dropped, if it must. */
  admit(number: number, wantsMask: boolean): 'stale' | 'replayed' | undefined {
    const age = this.newest - number;
    if (age > MASK_PACKETS) return 'stale';
    if (age === 0 || (age > 0 && (this.mask >>> (age - 1)) & 1)) return 'replayed';
    if (age > 0) this.mask |= 1 << (age - 1);
    else {
      this.mask = -age > MASK_PACKETS ? 0 : ((this.mask << 1) | 1) << (-age - 1);
      this.newest = number;
    }
    if (wantsMask) this.maskWantedThrough = Math.max(this.maskWantedThrough, number + MASK_PACKETS);
    return undefined;
  }
}

/** Puts the pieces of one kind in order, and joins them into messages. */
export class Assembler {
  /** Pieces taken in order. */
  count = 0;
  /** The size so far of the message that is being joined. */
  heldBytes = 0;
  private readonly early = new Map<number, Piece>();
  private readonly parts: Uint8Array[] = [];

  add(piece: Piece): void {
    const index = widen(piece.index, this.count);
    if (index >= this.count && index < this.count + WINDOW_PIECES) this.early.set(index, piece);
  }

  next(): Uint8Array | undefined {
    for (let piece = this.early.get(this.count); piece; piece = this.early.get(this.count)) {
      this.early.delete(this.count++);
      if (!piece.continues && this.parts.length === 0) return piece.bytes;
      this.parts.push(piece.bytes);
      this.heldBytes += piece.bytes.length;
      if (piece.continues) continue;
      this.heldBytes = 0;
      return joined(...this.parts.splice(0));
    }
    return undefined;
  }
}

/** Holds bulk messages until the ordinary ones sent before them have been delivered. */
export class BulkQueue {
  readonly assembler = new Assembler();
  private readonly waiting: Uint8Array[] = [];
  /**
   * Each message is counted with one piece's size added, so that a flood of tiny ones also reaches the limit.
   */
  waitingBytes = 0;

  next(piecesDelivered: number): Uint8Array | undefined {
    const { assembler, waiting } = this;
    for (let message = assembler.next(); message; message = assembler.next()) {
      if (message.length < FENCE_BYTES) continue;
      waiting.push(message);
      this.waitingBytes += message.length + MAX_PIECE_BYTES;
    }
    const [first] = waiting;
    if (!first || ((new Reader(first).uint32() - piecesDelivered) | 0) > 0) return undefined;
    waiting.shift();
    this.waitingBytes -= first.length + MAX_PIECE_BYTES;
    return first.subarray(FENCE_BYTES);
  }
}

/** Holds latest-wins messages until the ordinary ones sent before them have been delivered. */
export class LatestQueue {
  private packetNumber = 0;
  private last: Uint8Array | undefined;
  private readonly waiting: Latest[] = [];

  add(latest: Latest, packetNumber: number): void {
    if (packetNumber < this.packetNumber) return;
    this.packetNumber = packetNumber;
    if (latest.isRepeat && this.last && sameBytes(latest.bytes, this.last)) return;
    this.last = latest.bytes;
    if (this.waiting.length === WINDOW_PIECES) this.waiting.pop();
    this.waiting.push(latest);
  }

  next(piecesDelivered: number): Uint8Array | undefined {
    const ready = this.waiting.findLastIndex(({ fence }) => fence <= piecesDelivered);
    return ready < 0 ? undefined : this.waiting.splice(0, ready + 1)[ready].bytes;
  }
}
