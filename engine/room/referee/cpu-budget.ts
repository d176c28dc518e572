import { LockstepError } from '../../../sim/errors.ts';
import { RateLimiter } from '../../time/rate-limiter.ts';

/** Runs a job and returns true, or stops it after that long and returns false. */
export type Interrupter = (job: () => void, timeoutMs: number) => boolean;

/** For hosts that cannot stop running code: an overrun is noticed once the rules return. */
export const uninterrupted: Interrupter = (job) => {
  job();
  return true;
};

export interface CpuBudgetOptions {
  readonly turnBudgetMs: number;
  readonly graceMs: number;
  /** Real time. A room's `now` is fixed while it handles one input, so that cannot time the rules. */
  now(): number;
  readonly interrupter: Interrupter;
}

/**
 * The time that one room's rules may take. Each turn adds `turnBudgetMs`, and up to `graceMs` more can be saved
 * up.
 */
export class CpuBudget {
  private readonly limiter: RateLimiter;
  /** The limiter's clock, which only turns advance. */
  private earnedMs = 0;

  constructor(private readonly options: CpuBudgetOptions) {
    this.limiter = new RateLimiter(options.graceMs + options.turnBudgetMs, -options.graceMs);
  }

  earn(amountMs = this.options.turnBudgetMs): void {
    this.earnedMs += amountMs;
  }

  /** The job may be cut off anywhere, so it must touch nothing that outlives its room, such as a link. */
  spend<Value>(what: string, job: () => Value): Value {
    const { now, interrupter, turnBudgetMs, graceMs } = this.options;
    let value: Value | undefined;
    const timed = (): void => {
      const startedAtMs = now();
      value = job();
      this.limiter.spend(now() - startedAtMs, this.earnedMs);
    };
    // The interrupter gets the whole grace and not what is left of it, because its timeout also counts its
    // own overhead.
    if (interrupter(timed, graceMs + turnBudgetMs) && this.limiter.paidAt <= this.earnedMs)
      return value as Value;
    const message = `${what} overran the referee's budget of ${turnBudgetMs} ms a turn, with ${graceMs} ms of grace`;
    throw new LockstepError('referee-overran', message);
  }
}
