import type { Clock } from '../../engine/time/clock.ts';

interface Timer {
  readonly atMs: number;
  readonly order: number;
  callback: (() => void) | undefined;
}

const isBefore = (a: Timer, b: Timer): boolean => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
/** Enough turns of the microtask queue for a chain of awaits to settle between two timers. */
const SETTLE_ROUNDS = 16;

/** Time that jumps from one timer to the next. Timers of one instant fire in the order set. */
export class VirtualClock implements Clock {
  private timeMs = 0;
  private order = 0;
  private readonly heap: Timer[] = [];

  now(): number {
    return this.timeMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    return this.at(this.timeMs + delayMs, callback);
  }

  at(atMs: number, callback: () => void): () => void {
    const { heap } = this;
    const timer = { atMs: Math.max(atMs, this.timeMs), order: this.order++, callback } as Timer;
    let index = heap.length;
    for (; index > 0 && isBefore(timer, heap[(index - 1) >> 1]); index = (index - 1) >> 1)
      heap[index] = heap[(index - 1) >> 1];
    heap[index] = timer;
    return () => {
      timer.callback = undefined;
    };
  }

  /** Runs for that long, or until `isDone` says so; returns whether it did. */
  run(durationMs: number, isDone?: () => boolean): boolean {
    const untilMs = this.timeMs + durationMs;
    while (!isDone?.()) if (!this.fireNext(untilMs)) return false;
    return true;
  }

  /** Runs until a promise settles, letting other promises settle between timers. */
  async until<T>(promise: Promise<T>, limitMs = 600_000): Promise<T> {
    const untilMs = this.timeMs + limitMs;
    let settled = false;
    const settle = (): void => {
      settled = true;
    };
    promise.then(settle, settle);
    for (;;) {
      for (let round = 0; round < SETTLE_ROUNDS; round++) await undefined;
      if (settled) return promise;
      if (!this.fireNext(untilMs))
        throw new Error(`the promise did not settle in ${limitMs} ms of virtual time`);
    }
  }

  private fireNext(untilMs: number): boolean {
    const { heap } = this;
    const timer = heap.at(0);
    if (!timer || timer.atMs > untilMs) {
      if (Number.isFinite(untilMs)) this.timeMs = untilMs;
      return false;
    }
    const last = heap.pop() as Timer;
    if (heap.length > 0) {
      let index = 0;
      for (let child = 1; child < heap.length; index = child, child = 2 * index + 1) {
        if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
        if (!isBefore(heap[child], last)) break;
        heap[index] = heap[child];
      }
      heap[index] = last;
    }
    this.timeMs = timer.atMs;
    timer.callback?.();
    return true;
  }
}
