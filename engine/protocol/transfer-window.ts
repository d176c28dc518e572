/** A window starts at this many pieces, and never has fewer. */
const MIN_WINDOW_PIECES = 8;
/** For each late answer. A whole window of them takes this share of it away. */
const SHRINK_PIECES = 0.25;

/** How far a window may grow. */
export interface WindowPolicy {
  readonly maxPieces: number;
  /** The share by which it grows in a round trip. */
  readonly growth: number;
  /** An answer is late if it takes this many times as long as the quickest. */
  readonly lateRatio: number;
}

/**
 * Decides which pieces of a transfer to ask for. The window grows until a queue makes the answers late, so
 * it fits the link however well the pieces compress.
 */
export class TransferWindow {
  private pieces = MIN_WINDOW_PIECES;
  private received = 0;
  private baseRttMs = Number.POSITIVE_INFINITY;
  /** The index from which the pieces were last asked for again. The rest of that window also arrives too soon. */
  private restartedAt: number | undefined;
  /** When each piece that is on its way was asked for, in order. */
  private readonly askedAtMs: number[] = [];

  constructor(private readonly policy: WindowPolicy) {}

  private get asked(): number {
    return this.received + this.askedAtMs.length;
  }

  private get isFull(): boolean {
    return this.askedAtMs.length >= Math.floor(this.pieces);
  }

  /** The indices to ask for now, of the first `count`. */
  take(count: number, nowMs: number): number[] {
    const indices: number[] = [];
    while (this.asked < count && !this.isFull) {
      indices.push(this.asked);
      this.askedAtMs.push(nowMs);
    }
    return indices;
  }

  /** The next piece in order has arrived. */
  arrived(nowMs: number): void {
    const wasFull = this.isFull;
    const rttMs = Math.max(1, nowMs - (this.askedAtMs.shift() as number));
    this.received++;
    this.baseRttMs = Math.min(this.baseRttMs, rttMs);
    const { maxPieces, growth, lateRatio } = this.policy;
    const isLate = rttMs > lateRatio * this.baseRttMs;
    if (!isLate && !wasFull) return;
    const step = isLate ? -SHRINK_PIECES : growth;
    this.pieces = Math.min(maxPieces, Math.max(MIN_WINDOW_PIECES, this.pieces + step));
  }

  /**
   * The answers have stopped, so this index is to be asked for again. Pieces arrive in order, so the answer for
   * the last one shows whether the others were lost or only held up. Asking for all would send a window twice.
   */
  probe(): number {
    this.restartedAt = undefined;
    return this.asked - 1;
  }

  /** A piece has arrived ahead of the next, which is therefore lost. All from that one on are asked for again. */
  skipped(): void {
    if (this.restartedAt === this.received) return;
    this.restartedAt = this.received;
    this.askedAtMs.length = 0;
    this.pieces = MIN_WINDOW_PIECES;
  }
}
