const MAX_REPAIRS = 3;
const WINDOW_MS = 5 * 60_000;

/** Counts a peer's desyncs. One that keeps differing has a fault that no snapshot will cure. */
export class Strikes {
  private turns: number[] = [];

  constructor(private readonly turnMs: number) {}

  /** Notes a desync, and returns whether the peer may repair it. */
  allow(turn: number): boolean {
    this.turns = [...this.turns.filter((earlier) => (turn - earlier) * this.turnMs < WINDOW_MS), turn];
    return this.turns.length <= MAX_REPAIRS;
  }
}
