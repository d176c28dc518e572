import type { Steps } from '../../sim/world.ts';

// A slice ends after this long or this many steps, so that a page still draws and links stay alive.
const SLICE_MS = 8;
const SLICE_STEPS = 256;

/** Does long work, such as running a match's log from its start, a slice at a time. */
export class SlicedJob {
  /** From 0 to 1. */
  progress = 0;

  constructor(
    private readonly steps: Steps,
    private readonly now: () => number,
  ) {}

  /** Returns whether the work is done. Whatever it throws comes out here. */
  advance(): boolean {
    const untilMs = this.now() + SLICE_MS;
    for (let count = 0; count === 0 || (count < SLICE_STEPS && this.now() < untilMs); count++) {
      const step = this.steps.next();
      if (step.done) return true;
      this.progress = step.value;
    }
    return false;
  }

  cancel(): void {
    this.steps.return();
  }
}
