const CATCH_UP_MS = 750;

/**
 * How much of a stall is made up by playing faster. The timeline moves back by the rest, since nobody can play
 * through a fast-forward. A match that a slow machine holds back makes nothing up: if its timeline ran on, the
 * others would close turns ever further ahead of those that they play, which is input lag.
 */
export const catchUpMs = (isSlowed: boolean): number => (isSlowed ? 0 : CATCH_UP_MS);

/** When each turn is due, on one clock. */
export class Timeline {
  turn = 0;
  atMs = 0;
  percent = 100;

  constructor(private readonly turnMs: number) {}

  /** The length of a turn at the present speed. */
  get stepMs(): number {
    return (this.turnMs * 100) / this.percent;
  }

  dueAt(turn: number): number {
    return this.atMs + (turn - this.turn) * this.stepMs;
  }

  /** The last turn that is due by a time. The epsilon keeps `turnAt(dueAt(turn))` from rounding down. */
  turnAt(timeMs: number): number {
    return this.turn + Math.floor((timeMs - this.atMs) / this.stepMs + 1e-6);
  }

  /** The share of the wait for the next turn that has passed stays passed, so a slider cannot hold it back. */
  changeSpeed(nextTurn: number, nowMs: number, percent: number): void {
    this.anchor(nextTurn, nowMs + ((this.dueAt(nextTurn) - nowMs) * this.percent) / percent, percent);
  }

  anchor(turn: number, atMs: number, percent = this.percent): void {
    this.turn = turn;
    this.atMs = Math.round(atMs);
    this.percent = percent;
  }
}
