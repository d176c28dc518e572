/** A player who has been busy for less may only be catching up after a hiccup. */
const SLOW_AFTER_MS = 200;

/** Tells a machine that cannot keep up from a link that is late, by how long its player has reported being busy. */
export class SlowSeats {
  private readonly busySinceMs = new Map<number, number>();

  note(seat: number, isBusy: boolean, nowMs: number): void {
    if (!isBusy) this.clear(seat);
    else if (!this.busySinceMs.has(seat)) this.busySinceMs.set(seat, nowMs);
  }

  clear(seat: number): void {
    this.busySinceMs.delete(seat);
  }

  has(seat: number, nowMs: number): boolean {
    return nowMs >= (this.busySinceMs.get(seat) ?? Number.POSITIVE_INFINITY) + SLOW_AFTER_MS;
  }
}
