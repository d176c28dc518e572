import { clearTimeout, setTimeout } from 'worker-timers';
import type { Clock } from '../../engine/time/clock.ts';

export const engine =
  /(Firefox|Chrome|Version)\/\d+/
    .exec(globalThis.navigator?.userAgent)?.[0]
    .replace('Version', 'Safari')
    .replace('/', ' ') ?? 'a browser';

// A hidden tab's own timers are slowed to one a second or less; a worker's are not.
export const systemClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};

export function openSocket(url: string): WebSocket {
  return new WebSocket(url);
}
