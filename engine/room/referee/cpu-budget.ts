import { LockstepError } from '../../../sim/errors.ts';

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
  /** The host's own clock: a room's stands still during a call. */
  now(): number;
  readonly interrupter: Interrupter;
}

/** The time that one room's rules may take. It holds `graceMs` at most, and each turn adds to it. */
export class CpuBudget {
  private leftMs: number;

  constructor(private readonly options: CpuBudgetOptions) {
    this.leftMs = options.graceMs;
  }

  earn(amountMs = this.options.turnBudgetMs): void {
    this.leftMs = Math.min(this.options.graceMs + this.options.turnBudgetMs, this.leftMs + amountMs);
  }

  /** The job may be cut off anywhere, so it must touch nothing that outlives its room, such as a link. */
  spend<Value>(what: string, job: () => Value): Value {
    const { now, interrupter, turnBudgetMs, graceMs } = this.options;
    let value: Value | undefined;
    const timed = (): void => {
      const startedAtMs = now();
      value = job();
      this.leftMs -= now() - startedAtMs;
    };
    // The interrupter gets the whole grace and not what is left of it, because its timeout also counts its
    // own overhead.
    if (interrupter(timed, graceMs + turnBudgetMs) && this.leftMs >= 0) return value as Value;
    const message = `${what} overran the referee's budget of ${turnBudgetMs} ms a turn, with ${graceMs} ms of grace`;
    throw new LockstepError('referee-overran', message);
  }
}
