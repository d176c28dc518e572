/** How long a peer stays blocked, on top of the timeout, before it gives up. */
const PATIENCE_MS = 10_000;

/**
 * Decides when a peer that needs a new epoch stops waiting for it.
 *
 * The wait alone proves little. Each member that fails during a decision can delay it by two timeouts: the
 * proposer waits for that member's promise, and then the others wait for the proposer. So the short limit counts
 * only time in which the peer is blocked, without a break, and the limit on the whole wait grows with the members.
 */
export class EpochDeadline {
  waitedMs = 0;
  private blockedMs = 0;

  constructor(private readonly timeoutMs: number) {}

  /** `isBlocked`: as far as this peer can see, the epoch that it needs is not on its way. */
  wait(elapsedMs: number, isBlocked: boolean): void {
    this.waitedMs += elapsedMs;
    this.blockedMs = isBlocked ? this.blockedMs + elapsedMs : 0;
  }

  /** `roundMs`: the time allowed for one round of Paxos. */
  hasPassed(members: number, roundMs: number): boolean {
    const maxBlockedMs = this.timeoutMs + PATIENCE_MS + 4 * roundMs;
    return this.blockedMs > maxBlockedMs || this.waitedMs > members * (this.timeoutMs + maxBlockedMs);
  }
}
