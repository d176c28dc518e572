/** One value for each of a run of consecutive turns: those after `after`, up to `last`. */
export class TurnList<T> {
  private values: T[] = [];

  constructor(public after = 0) {}

  get last(): number {
    return this.after + this.values.length;
  }

  get length(): number {
    return this.values.length;
  }

  push(value: T): void {
    this.values.push(value);
  }

  at(turn: number): T | undefined {
    return turn > this.after ? this.values[turn - this.after - 1] : undefined;
  }

  /** The values of the turns after `after`, up to `through`. */
  between(after: number, through = this.last): T[] {
    return this.values.slice(Math.max(0, after - this.after), Math.max(0, through - this.after));
  }

  dropThrough(turn: number): void {
    const count = Math.min(turn, this.last) - this.after;
    if (count <= 0) return;
    if (count === 1) this.values.shift();
    else this.values.splice(0, count);
    this.after += count;
  }

  restart(after: number): void {
    this.values = [];
    this.after = after;
  }
}
