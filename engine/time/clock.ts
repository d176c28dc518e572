/** Time as the drivers see it: the host's own, or a virtual one in tests. */
export interface Clock {
  /** Milliseconds that never go back. */
  now(): number;
  /** Calls back once, never at once, and returns a function that cancels. With `unref`, it keeps no program running. */
  after(delayMs: number, callback: () => void, unref?: boolean): () => void;
}

/** Wakes its owner no later than the earliest deadline it was given, with as few timers as it can. */
export class Alarm {
  private atMs = Number.POSITIVE_INFINITY;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: () => void,
    private readonly unref = false,
  ) {}

  /** A later deadline keeps the earlier timer: ringing early is harmless, and cheaper than a new timer. */
  set(deadlineMs: number): void {
    if (deadlineMs >= this.atMs) return;
    this.cancel?.();
    this.atMs = deadlineMs;
    this.cancel = this.clock.after(Math.max(0, deadlineMs - this.clock.now()), this.fire, this.unref);
  }

  clear(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.atMs = Number.POSITIVE_INFINITY;
  }

  private readonly fire = (): void => {
    this.cancel = undefined;
    this.atMs = Number.POSITIVE_INFINITY;
    this.ring();
  };
}
