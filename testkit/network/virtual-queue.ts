import type { VirtualClock } from './virtual-clock.ts';
import type { LinkConditions } from './virtual-path.ts';

const DEFAULT_QUEUE_BYTES = 64 * 1024;

/**
 * The bottleneck of one direction of a machine's link, which all its connections share. Packets leave one after
 * another at the link's rate, and one that finds the queue full is dropped, as in a home router.
 */
export class VirtualQueue {
  private emptyAtMs = 0;

  constructor(
    private readonly world: VirtualClock,
    private readonly conditions: () => LinkConditions,
  ) {}

  get isLimited(): boolean {
    return this.conditions().bytesPerSecond !== undefined;
  }

  /** How long the link is busy with a packet of this size. */
  sendingMs(bytes: number): number {
    return (1000 * bytes) / (this.conditions().bytesPerSecond ?? Number.POSITIVE_INFINITY);
  }

  /** Takes a packet now. Returns how long until it has left, or nothing if it is dropped. */
  enqueue(bytes: number): number | undefined {
    if (!this.isLimited) return 0;
    const { queueBytes = DEFAULT_QUEUE_BYTES } = this.conditions();
    const nowMs = this.world.now();
    const aheadMs = Math.max(0, this.emptyAtMs - nowMs);
    // Only the bytes ahead count, so that an idle link takes a packet that is larger than its queue.
    if (aheadMs > this.sendingMs(queueBytes)) return undefined;
    const waitMs = aheadMs + this.sendingMs(bytes);
    this.emptyAtMs = nowMs + waitMs;
    return waitMs;
  }

  /** Takes a packet at a later time, and calls `next` with the time at which it leaves, unless it is dropped. */
  enqueueAt(atMs: number, bytes: number, next: (leftAtMs: number) => void): void {
    if (!this.isLimited) next(atMs);
    else {
      this.world.at(atMs, () => {
        const waitMs = this.enqueue(bytes);
        if (waitMs !== undefined) next(this.world.now() + waitMs);
      });
    }
  }
}
