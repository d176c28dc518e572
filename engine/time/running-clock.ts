import type { Clock } from './clock.ts';
import { FreezeDetector } from './freeze-detector.ts';

/**
 * A clock that stands still while this program is frozen, for an owner that only measures the silence of
 * others. The owner must read it more often than `maxGapMs`.
 */
export function runningClock(clock: Clock, maxGapMs: number): Clock {
  const freezes = new FreezeDetector(maxGapMs, clock.now());
  let runningMs = clock.now();
  return {
    now() {
      runningMs += freezes.tick(clock.now());
      return runningMs;
    },
    after: (delayMs, callback) => clock.after(delayMs, callback),
  };
}
