import type { Clock } from '../../engine/time/clock.ts';
import type { Random } from '../../sim/numbers/random.ts';
import type { VirtualClock } from './virtual-clock.ts';
import { type LinkConditions, VirtualPath } from './virtual-path.ts';
import { VirtualQueue } from './virtual-queue.ts';

export interface Stream {
  /** Both ends hear of it. */
  reset(): void;
  /** Neither end does: whatever is sent from now on vanishes. */
  blackhole(): void;
}

/** A computer on the virtual network: its own clock, its own link, and the ways in which they fail. */
export class VirtualMachine implements Clock {
  /** Until then, new connections fail. */
  offlineUntilMs = 0;
  isAlive = true;
  private busyUntilMs = 0;
  readonly streams = new Set<Stream>();
  readonly uplink: VirtualQueue;
  readonly downlink: VirtualQueue;
  private readonly waiting: (() => void)[] = [];

  constructor(
    readonly world: VirtualClock,
    private readonly random: Random,
    public conditions: LinkConditions = {},
    /** This machine's clock reads `offsetMs + rate × the true time`. */
    private readonly skew = { offsetMs: 0, rate: 1 },
  ) {
    this.uplink = new VirtualQueue(world, () => this.conditions);
    this.downlink = new VirtualQueue(world, () => this.conditions);
  }

  /** The true time that this machine's program has reached. */
  get trueMs(): number {
    return Math.max(this.world.now(), this.busyUntilMs);
  }

  now(): number {
    return this.skew.offsetMs + this.skew.rate * this.trueMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    let isWanted = true;
    // A hair late, so that rounding never wakes a timer before its time and has it set again for ever.
    const atMs = this.trueMs + delayMs / this.skew.rate + 1e-6;
    const cancel = this.world.at(atMs, () => this.whenFree(() => isWanted && callback()));
    return () => {
      isWanted = false;
      cancel();
    };
  }

  /** Keeps the processor busy: its clock jumps, and its timers and messages wait. */
  spend(durationMs: number): void {
    this.busyUntilMs = this.trueMs + durationMs;
  }

  cut(): void {
    for (const stream of this.streams) stream.reset();
  }

  blackhole(): void {
    for (const stream of this.streams) stream.blackhole();
  }

  /** The program dies. Its system closes its connections, unless that went down with it. */
  crash(silently = false): void {
    this.isAlive = false;
    if (silently) this.blackhole();
    else this.cut();
  }

  /** One direction of this machine's link. */
  path(): VirtualPath {
    return new VirtualPath(() => this.conditions, this.random);
  }

  /** Runs a job as soon as this machine can, in the order given. */
  whenFree(job: () => void): void {
    if (!this.isAlive) return;
    if (this.waiting.length === 0 && this.world.now() >= this.busyUntilMs) job();
    else if (this.waiting.push(job) === 1) this.world.at(this.busyUntilMs, () => this.drain());
  }

  private drain(): void {
    while (this.isAlive && this.waiting.length > 0 && this.world.now() >= this.busyUntilMs) {
      this.waiting[0]();
      this.waiting.shift();
    }
    if (this.isAlive && this.waiting.length > 0) this.world.at(this.busyUntilMs, () => this.drain());
  }
}
