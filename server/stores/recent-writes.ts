import { Writer } from '../../sim/bytes.ts';

/** Far longer than a replica lags, or than Redis waits to sync its append-only file. */
const KEPT_MS = 30_000;
const KEPT_BYTES = 1024 * 1024;

/**
 * The end of a room's log, to write again if the store loses it: at least the last `KEPT_MS` or `KEPT_BYTES`,
 * whichever is less. It is kept in two halves, and the older is dropped whenever the newer is full.
 */
export class RecentWrites {
  /** The length of the whole log. */
  end: number;
  private older: Uint8Array;
  private newer = new Writer();

  /** `log` is what the store held when this relay took the room. */
  constructor(
    log: Uint8Array,
    private newerSinceMs: number,
  ) {
    this.older = new Uint8Array(log.subarray(-KEPT_BYTES));
    this.end = log.length;
  }

  /** A repeated write adds nothing. */
  add(offset: number, bytes: Uint8Array, nowMs: number): void {
    if (offset < this.end) return;
    if (nowMs - this.newerSinceMs >= KEPT_MS || this.newer.length >= KEPT_BYTES) {
      this.older = this.newer.take();
      this.newer = new Writer();
      this.newerSinceMs = nowMs;
    }
    this.newer.raw(bytes);
    this.end += bytes.length;
  }

  /** The bytes that are kept, which stop at `end`. */
  read(): Buffer {
    const newer = this.newer.take();
    this.newer.raw(newer);
    return Buffer.concat([this.older, newer]);
  }
}
