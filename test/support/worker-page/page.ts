import { joinMatch, LockstepError, Table, webSocket } from 'lockstep-rts';
import { connectWorker } from 'lockstep-rts/worker';
import { army, Flag } from './game.ts';

const connect = (thread = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })) =>
  connectWorker(army, thread);

globalThis.page = {
  ...{ Flag, LockstepError, Table, connect },
  async join(url, options, isInWorker) {
    if (isInWorker) return (await connect()).join(url, options);
    return joinMatch(army, { ...options, transport: webSocket(url) });
  },
  /** From now on, the page's thread is blocked for this long out of each period. */
  keepBusy(busyMs, periodMs) {
    setInterval(() => {
      for (const untilMs = performance.now() + busyMs; performance.now() < untilMs; );
    }, periodMs);
  },
};
