import { LockstepError } from '../../../sim/errors.ts';
import { EVENTS, type Kind, namesOf } from '../protocol/members.ts';
import type { Frame } from '../protocol/messages.ts';

/** Events are never dropped, so a peer leaves once this many wait for a page that has stopped. */
export const MAX_WAITING_EVENTS = 1_000_000;

export type PostFrame = (kind: Kind, frame: Frame, transfer: ArrayBuffer[]) => Promise<unknown>;

interface Subject {
  on(name: never, listener: never): () => void;
  leave(): void;
}

/**
 * Sends frames of a lobby or a match to the page, each once the page has taken the one before. A busy page so gets
 * the newest state and all the events that it missed, and never a queue of states.
 */
export abstract class Feed<Custom = unknown> {
  /** Why this feed made its subject leave. */
  protected failure: LockstepError | undefined;
  protected readonly stops: (() => void)[] = [];
  private events: [string, unknown][] = [];
  private eventCount = 0;
  private transfer: ArrayBuffer[] = [];
  private waiters: (() => void)[] = [];
  private unanswered = 0;
  private isDirty = false;
  private isClosed = false;

  constructor(
    readonly kind: Kind,
    readonly subject: Subject,
    private readonly post: PostFrame,
  ) {}

  /** The members that are listed as 'custom'. */
  protected abstract capture(): Custom;

  /** Sends the first frame, and resolves once the page has made its mirror. */
  open(): Promise<unknown> {
    for (const name of Object.keys(EVENTS[this.kind]))
      this.stops.push(this.subject.on(name as never, ((event: unknown) => this.heard(name, event)) as never));
    return this.send();
  }

  invoke(method: string, parameters: readonly unknown[]): unknown {
    return Reflect.apply(Reflect.get(this.subject, method), this.subject, parameters);
  }

  /** Resolves once a frame that is newer than this call has been sent. */
  flushed(): Promise<void> {
    if (this.isClosed) return Promise.resolve();
    this.changed();
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  /** Sends what has changed without waiting for the page, so that it gets there before whatever is sent next. */
  sendNow(): void {
    if (!this.isDirty || this.isClosed) return;
    this.send().catch((error) => {
      if (!this.isClosed) throw error;
    });
  }

  /** Leaves, tells the page so, and lets go of the subject. */
  close(): void {
    this.subject.leave();
    this.sendNow();
    this.isClosed = true;
    for (const stop of this.stops.splice(0)) stop();
  }

  protected heard(name: string, event: unknown): void {
    this.push(name, event);
  }

  /** `count` is how many of the program's events this one stands for. */
  protected push(name: string, event: unknown, count = 1): void {
    this.events.push([name, event]);
    this.eventCount += count;
    this.changed();
    if (this.eventCount <= MAX_WAITING_EVENTS || this.failure) return;
    const message = `the page has stopped taking events from its worker, and over ${MAX_WAITING_EVENTS} wait`;
    this.failure = new LockstepError('too-slow', message);
    this.subject.leave();
  }

  protected changed(): void {
    // A microtask runs after the peer's whole tick, so the turns of one tick share a frame.
    if (!this.isDirty) queueMicrotask(() => this.unanswered === 0 && this.sendNow());
    this.isDirty = true;
  }

  /** Has bytes in the frame being captured moved to the page, and not copied. */
  protected moved<Value>(value: Value): Value {
    if (value instanceof Uint8Array) this.transfer.push(value.buffer as ArrayBuffer);
    return value;
  }

  private async send(): Promise<void> {
    const { kind, subject } = this;
    this.isDirty = false;
    const custom = this.capture();
    const copies = Object.fromEntries(
      namesOf(kind, 'copy').map((name) => [name, Reflect.get(subject, name)]),
    );
    const { events, transfer, waiters } = this;
    [this.events, this.transfer, this.waiters, this.eventCount] = [[], [], [], 0];
    this.unanswered++;
    const taken = this.post(kind, { copies, custom, events }, transfer);
    for (const resolve of waiters) resolve();
    await taken;
    if (--this.unanswered === 0) this.sendNow();
  }
}
