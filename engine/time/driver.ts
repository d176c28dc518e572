import { Alarm, type Clock } from './clock.ts';

/** After this much work without a timer in between, more must wait for one, so that a page can draw. */
const BUSY_MS = 8;

/** Ties something that only has a `tick` and a deadline to a clock. */
export class Driver {
  private readonly alarm: Alarm;
  private ticking = false;
  private again = false;
  private busyMs = 0;

  constructor(
    private readonly clock: Clock,
    private readonly tick: () => number,
  ) {
    this.alarm = new Alarm(clock, () => {
      this.busyMs = 0;
      this.run();
    });
  }

  /** Something happened, so `tick` may have work. */
  readonly wake = (): void => {
    if (this.ticking) this.again = true;
    else if (this.busyMs >= BUSY_MS) this.soon();
    else this.run();
  };

  /** Like `wake`, but never within the caller's own call. */
  soon(): void {
    this.alarm.set(this.clock.now());
  }

  stop(): void {
    this.alarm.clear();
  }

  private run(): void {
    const startedAtMs = this.clock.now();
    this.ticking = true;
    this.again = false;
    const deadlineMs = this.tick();
    this.ticking = false;
    this.busyMs += this.clock.now() - startedAtMs;
    this.alarm.set(this.again ? startedAtMs : deadlineMs);
  }
}
