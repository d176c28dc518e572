import type { TurnFeed } from '../lockstep/turn-source.ts';
import type { Turn } from '../protocol/log.ts';

// Catching up yields this often, so that a page still draws and takes input.
const SLICE_MS = 8;
const SLICE_TURNS = 64;
/** `costMs` follows about this many turns. */
const COST_TURNS = 16;
/** One turn counts as no more than this many turns' length, so that a single freeze does not pass for slowness. */
const MAX_COST_TURNS = 5;

/** What turns are played on: a game's world, or a thin client that only counts them. */
export interface TurnRunner {
  /** Absent while no turn may run, whatever is due. */
  readonly nextTurn: number | undefined;
  run(entries: Turn): void;
}

/** Plays turns as they fall due, and measures how long it waits for those that are late. */
export class Playout {
  /** Time that due turns have waited to arrive. */
  stallMs = 0;
  /** A moving mean of the time that this machine needs a turn, with whatever else runs between due turns. */
  costMs = 0;
  private ranAtMs: number;
  /** Set while a turn is due, and playing has only yielded. */
  private yieldedAtMs: number | undefined;
  private nextAtMs = Number.POSITIVE_INFINITY;
  private stalledSinceMs: number | undefined;

  constructor(
    private readonly runner: TurnRunner,
    private readonly turnMs: number,
    private readonly now: () => number,
  ) {
    this.ranAtMs = now();
  }

  /** How far the time is from the last turn to the next, from 0 to 1. */
  get alpha(): number {
    const spanMs = Math.min(this.nextAtMs - this.ranAtMs, 10 * this.turnMs);
    if (this.nextAtMs === Number.POSITIVE_INFINITY || spanMs <= 0) return 1;
    return Math.min(1, (this.now() - this.ranAtMs) / spanMs);
  }

  /** How long the next turn has been due without being here. */
  get overdueMs(): number {
    return this.stalledSinceMs === undefined
      ? 0
      : Math.max(0, this.now() - Math.max(this.nextAtMs, this.ranAtMs));
  }

  /** Runs a bounded slice of the turns that are due, and returns when to call again. */
  advance(feed: TurnFeed): number {
    const startedAtMs = this.now();
    const wasStalled = this.stalledSinceMs !== undefined;
    this.stallMs += startedAtMs - (this.stalledSinceMs ?? startedAtMs);
    this.stalledSinceMs = undefined;
    const { yieldedAtMs = startedAtMs } = this;
    this.yieldedAtMs = undefined;
    for (let count = 0, nowMs = startedAtMs; ; count++, nowMs = this.now()) {
      const turn = this.runner.nextTurn;
      if (turn === undefined) return Number.POSITIVE_INFINITY;
      this.nextAtMs = feed.dueAt(turn);
      if (this.nextAtMs > nowMs) {
        // If the turn that was late has been rescheduled for later, the stall goes on counting. A pause, which
        // makes it due at Infinity, stops the count.
        if (wasStalled && count === 0 && Number.isFinite(this.nextAtMs)) this.stalledSinceMs = nowMs;
        return this.nextAtMs;
      }
      if (count === SLICE_TURNS || nowMs - startedAtMs >= SLICE_MS) {
        this.yieldedAtMs = nowMs;
        return nowMs;
      }
      const entries = feed.take(turn);
      if (!entries) {
        this.stalledSinceMs = nowMs;
        return Number.POSITIVE_INFINITY;
      }
      this.ranAtMs = nowMs;
      this.runner.run(entries);
      const tookMs = Math.min(this.now() - (count === 0 ? yieldedAtMs : nowMs), MAX_COST_TURNS * this.turnMs);
      this.costMs += (tookMs - this.costMs) / COST_TURNS;
    }
  }
}
