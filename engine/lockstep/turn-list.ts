/** Dropped values are removed once there are this many, and as many as remain. */
const MIN_COMPACTED = 16;

/** One value for each of a run of consecutive turns: those after `after`, up to `last`. */
export class TurnList<T> {
  private values: T[] = [];
  /** How many values at the front are dropped. Removing them one by one would move a long list every turn. */
  private dropped = 0;

  constructor(public after = 0) {}

  get last(): number {
    return this.after + this.length;
  }

  get length(): number {
    return this.values.length - this.dropped;
  }

  push(value: T): void {
    this.values.push(value);
  }

  at(turn: number): T | undefined {
    return turn > this.after ? this.values[this.dropped + turn - this.after - 1] : undefined;
  }

  /** The values of the turns after `after`, up to `through`. */
  between(after: number, through = this.last): T[] {
    const { dropped } = this;
    return this.values.slice(
      dropped + Math.max(0, after - this.after),
      dropped + Math.max(0, through - this.after),
    );
  }

  dropThrough(turn: number): void {
    const count = Math.min(turn, this.last) - this.after;
    if (count <= 0) return;
    this.after += count;
    this.dropped += count;
    if (this.dropped < MIN_COMPACTED || this.dropped < this.length) return;
    this.values.splice(0, this.dropped);
    this.dropped = 0;
  }

  restart(after: number): void {
    this.values = [];
    this.dropped = 0;
    this.after = after;
  }
}
