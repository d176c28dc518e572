import type { Phase } from '../protocol/messages.ts';

/** Counts `alpha` on from the worker's last word, by the page's own clock. */
export class Alpha {
  private zeroAtMs = Number.NEGATIVE_INFINITY;
  private spanMs = 1;

  get value(): number {
    return Math.min(1, (performance.now() - this.zeroAtMs) / this.spanMs);
  }

  set(phase: Phase | undefined): void {
    if (!phase) return;
    // The wall clock only tells how long the frame waited, so a step of that clock spoils one turn at most.
    const waitedMs = Math.max(0, Date.now() - phase.atMs);
    this.spanMs = phase.spanMs;
    this.zeroAtMs = performance.now() - waitedMs - phase.alpha * phase.spanMs;
  }
}
