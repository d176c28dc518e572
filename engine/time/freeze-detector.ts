/**
 * Notices that this program itself was frozen: suspended, or blocked by a long task. It read no messages
 * meanwhile, so that time must not count as silence from anyone else.
 */
export class FreezeDetector {
  /** The gap before the last `tick` was too long for a running program. */
  wasFrozen = false;

  /** The owner calls `tick` more often than `maxGapMs` while the program runs. */
  constructor(
    private readonly maxGapMs: number,
    public tickedAtMs: number,
  ) {}

  /** Returns the time since the last tick, counting a freeze as no more than the longest ordinary gap. */
  tick(nowMs: number): number {
    const gapMs = nowMs - this.tickedAtMs;
    this.tickedAtMs = nowMs;
    this.wasFrozen = gapMs > this.maxGapMs;
    return Math.min(gapMs, this.maxGapMs);
  }
}
