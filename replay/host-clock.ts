import type { Clock } from '../engine/time/clock.ts';

/** The page's own timers will do: nobody waits for a replay in a hidden tab. */
export const hostClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};
