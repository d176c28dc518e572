import type { Clock } from '../../engine/time/clock.ts';
import { WorkerClock } from './worker-clock.ts';

export const engine =
  /(Firefox|Chrome|Version)\/\d+/
    .exec(globalThis.navigator?.userAgent)?.[0]
    .replace('Version', 'Safari')
    .replace('/', ' ') ?? 'a browser';

export const systemClock: Clock = /* @__PURE__ */ new WorkerClock();

export function openSocket(url: string): WebSocket {
  return new WebSocket(url);
}
