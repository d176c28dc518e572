import { type Transport, webSocket } from 'lockstep-rts';

type Job = () => void;

/** Runs jobs late, but in order even while the delay changes. A worker's timer also runs in a hidden tab. */
function delayLine(delayMs: () => number): (job: Job) => void {
  const queue: { dueMs: number; job: Job }[] = [];
  const timer = new Worker(new URL('./timer-worker.ts', import.meta.url), { type: 'module' });
  const drain = (): void => {
    while (queue.length > 0 && queue[0].dueMs <= performance.now()) queue.shift()?.job();
    if (queue.length > 0) timer.postMessage(Math.ceil(queue[0].dueMs - performance.now()));
  };
  timer.onmessage = drain;
  return (job) => {
    if (queue.push({ dueMs: performance.now() + delayMs(), job }) === 1) drain();
  };
}

class LaggedSocket extends WebSocket {
  constructor(
    url: string,
    private readonly outward: (job: Job) => void,
    inward: (job: Job) => void,
  ) {
    super(url);
    // These listeners come first: they hold back what the browser delivers, and let the late copy through.
    const holdBack = (event: Event, copy: () => Event): void => {
      if (!event.isTrusted) return;
      event.stopImmediatePropagation();
      inward(() => this.dispatchEvent(copy()));
    };
    this.addEventListener('message', (event) =>
      holdBack(event, () => new MessageEvent('message', { data: event.data })),
    );
    this.addEventListener('close', (event) => holdBack(event, () => new CloseEvent('close', event)));
  }

  override send(bytes: Uint8Array<ArrayBuffer>): void {
    const copy = bytes.slice();
    this.outward(() => this.readyState === this.OPEN && super.send(copy));
  }

  override close(): void {
    this.outward(() => this.sever());
  }

  /** Closes at once, and loses what is on its way. */
  sever(): void {
    super.close();
  }
}

/** The link to the page's own relay, with faults that a visitor can switch on. The engine is not told. */
export class FaultyLink {
  /** Added to the round trip. */
  lagMs = 0;
  readonly transport: Transport = webSocket(location.origin, { connect: (url) => this.connect(url) });
  private readonly outward = delayLine(() => this.lagMs / 2);
  private readonly inward = delayLine(() => this.lagMs / 2);
  private socket: LaggedSocket | undefined;
  private cutUntilMs = 0;

  cut(durationMs: number): void {
    this.cutUntilMs = performance.now() + durationMs;
    this.socket?.sever();
  }

  private connect(url: string): WebSocket {
    const socket = new LaggedSocket(url, this.outward, this.inward);
    // Closed once open, and not sooner: browsers hold back each new attempt after one that failed.
    socket.addEventListener('open', (event) => {
      if (performance.now() >= this.cutUntilMs) return;
      event.stopImmediatePropagation();
      socket.sever();
    });
    this.socket = socket;
    return socket;
  }
}
