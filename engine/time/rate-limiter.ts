/**
 * A token bucket, kept as one number. A cost is the time that the allowed rate needs to pay for it: at ten
 * messages a second, a message costs 100 ms. Any unit of time will do, turns too.
 */
export class RateLimiter {
  /** `burst`: how much unused time can be saved up. `paidAt`: when all spent so far is paid for. */
  constructor(
    private readonly burst: number,
    public paidAt = Number.NEGATIVE_INFINITY,
  ) {}

  /** Spends even into debt, for a caller that then waits until `paidAt`. */
  spend(cost: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now - this.burst) + cost;
  }

  /** Spends only what has been saved up. */
  trySpend(cost: number, now: number): boolean {
    if (Math.max(this.paidAt, now - this.burst) + cost > now) return false;
    this.spend(cost, now);
    return true;
  }
}
