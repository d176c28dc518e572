/** A stall shorter than this is not worth telling the players about. */
export const NOTICE_MS = 250;
export const BUDGET_SPENT = 'this player has no time left in their budget';

/** A stretch of time to bill, and what the match was doing at its end. */
export interface BillingPeriod {
  readonly elapsedMs: number;
  /** How long the next turn has been due without being sealed. Zero or less if it is not yet due. */
  readonly overdueMs: number;
  readonly pausedBy: number | undefined;
  /** Whether the next turn waits for this seat. */
  isHolding(seat: number): boolean;
  /** The stall counts towards a timeout but costs no budget, as before the first turn. */
  readonly isFree?: boolean;
}

/** Each player has one budget of time for pausing the match and for stalling it, so neither can be abused. */
export class StallBudget {
  /** By seat. It may go below zero. */
  readonly remainingMs: number[];
  /** By seat: how long it has held up the turn that is being waited for. */
  readonly holdingMs: number[];

  constructor(seats: number, budgetMs: number) {
    this.remainingMs = new Array<number>(seats).fill(budgetMs);
    this.holdingMs = new Array<number>(seats).fill(0);
  }

  /** By seat, in whole milliseconds and never below zero. */
  get leftMs(): number[] {
    return this.remainingMs.map((ms) => Math.max(0, Math.ceil(ms)));
  }

  isSpent(seat: number): boolean {
    return this.remainingMs[seat] <= 0;
  }

  spend(seat: number, ms: number): void {
    this.remainingMs[seat] -= ms;
  }

  /** Restarts the seat's stall timeout, once the turn no longer waits for it. Its budget is not refunded. */
  clearHolding(seat: number): void {
    this.holdingMs[seat] = 0;
  }

  /** A pause is billed to whoever asked for it, and a stall in full to each seat that causes it. */
  bill(period: BillingPeriod): void {
    if (period.pausedBy !== undefined) {
      this.spend(period.pausedBy, period.elapsedMs);
      return;
    }
    const stalledMs = Math.min(period.elapsedMs, period.overdueMs);
    if (stalledMs <= 0) return;
    for (let seat = 0; seat < this.holdingMs.length; seat++) {
      if (!period.isHolding(seat)) continue;
      this.holdingMs[seat] += stalledMs;
      if (!period.isFree) this.spend(seat, stalledMs);
    }
  }
}
