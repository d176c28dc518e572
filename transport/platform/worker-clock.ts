import type { Clock } from '../../engine/time/clock.ts';

/**
 * The worker is sent `[id, delayMs]` to set a timer and `[id]` to clear it, and answers with the id. Only delays
 * cross: a page and its worker count from different origins, which a suspend or a change of the clock parts.
 */
const WORKER_SOURCE = `const timers = new Map();
onmessage = ({ data: [id, ms] }) => {
  clearTimeout(timers.get(id));
  if (ms === undefined) timers.delete(id);
  else timers.set(id, setTimeout(postMessage, ms, id));
};`;

type Timers = Pick<Worker, 'postMessage'>;

function withoutWorker(): Timers {
  console.warn(
    'lockstep-rts: the worker for timers cannot start, so a hidden tab will hold up its match; ' +
      "the page's content security policy must allow worker-src blob:",
  );
  return { postMessage() {} };
}

/**
 * A browser slows a hidden tab's timers to one a second or less, but not a worker's. Each timer is set in both
 * places and the first to ring counts, so a page whose worker is blocked or still starting loses no time.
 */
export class WorkerClock implements Clock {
  private readonly waiting = new Map<number, () => void>();
  private lastId = 0;
  private worker: Timers | undefined;

  readonly now = (): number => performance.now();

  readonly after = (delayMs: number, callback: () => void): (() => void) => {
    this.worker ??= this.startWorker();
    const { worker, waiting } = this;
    const id = ++this.lastId;
    const cancel = (): void => {
      clearTimeout(timer);
      if (waiting.delete(id)) worker.postMessage([id]);
    };
    const ring = (): void => {
      cancel();
      callback();
    };
    const timer = setTimeout(ring, Math.ceil(delayMs));
    waiting.set(id, ring);
    worker.postMessage([id, Math.ceil(delayMs)]);
    return cancel;
  };

  private startWorker(): Timers {
    // A policy for workers or scripts shows as an error event, and one for trusted types as an exception.
    try {
      const worker = new Worker(URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' })));
      worker.onmessage = ({ data }) => this.waiting.get(data)?.();
      worker.onerror = () => {
        this.worker = withoutWorker();
      };
      return worker;
    } catch {
      return withoutWorker();
    }
  }
}
