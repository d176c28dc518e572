import { LockstepError } from '../../../sim/errors.ts';
import type { Dial, Link } from '../../protocol/link.ts';
import type { ListedRoom } from '../../protocol/listing.ts';
import { pack, tryUnpack } from '../../protocol/shape.ts';
import type { Clock } from '../../time/clock.ts';
import { fromMatchmaking, type ListQuery, toMatchmaking } from '../messages.ts';
import { explained } from './refusals.ts';

/** A link is kept for this long after an answer, so that a page which polls every second needs only one. */
const KEEP_MS = 2000;
const ANSWER_MS = 10_000;
/** A kept link may have died without a word, and a new one is better than a long wait. */
const KEPT_ANSWER_MS = 2000;

const unreachable = (reason: string): LockstepError =>
  new LockstepError('unreachable', `cannot reach the relay: ${reason}`);

/** A link that carries one query at a time. The relay reads only the token of the first. */
class ListLink {
  isClosed = false;
  private link: Link | undefined;
  private pending: { resolve(rooms: ListedRoom[]): void; reject(error: unknown): void } | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly dial: Dial,
    private readonly clock: Clock,
    readonly token: string | undefined,
  ) {}

  ask(query: ListQuery, signal: AbortSignal | undefined): Promise<ListedRoom[]> {
    const abort = (): void => this.close(signal?.reason);
    signal?.addEventListener('abort', abort);
    return new Promise<ListedRoom[]>((resolve, reject) => {
      this.pending = { resolve, reject };
      this.closeAfter(this.link ? KEPT_ANSWER_MS : ANSWER_MS);
      const send = (): void => this.link?.send(pack(toMatchmaking, query));
      if (this.link) send();
      else
        this.link = this.dial({
          open: send,
          message: (frame) => this.receive(frame),
          close: (reason) => this.close(unreachable(reason)),
        });
    }).finally(() => signal?.removeEventListener('abort', abort));
  }

  close(error?: unknown): void {
    this.isClosed = true;
    this.cancelTimer?.();
    this.link?.close();
    this.link = undefined;
    this.pending?.reject(error);
    this.pending = undefined;
  }

  private closeAfter(delayMs: number): void {
    this.cancelTimer?.();
    this.cancelTimer = this.clock.after(delayMs, () =>
      this.close(unreachable(`no answer for ${delayMs / 1000} s`)),
    );
  }

  private receive(frame: Uint8Array): void {
    const { pending } = this;
    const message = tryUnpack(fromMatchmaking, frame);
    if (message?.kind === 'refusal') this.close(explained(new LockstepError(message.code, message.message)));
    else if (message?.kind !== 'rooms' || !pending)
      this.close(new LockstepError('malformed', 'the relay made no sense'));
    else {
      this.pending = undefined;
      this.closeAfter(KEEP_MS);
      pending.resolve([...message.rooms]);
    }
  }
}

/** Asks one relay for pages of its room list. */
export class ListClient {
  private kept: ListLink | undefined;

  constructor(
    private readonly dial: Dial,
    private readonly clock: Clock,
  ) {}

  async page(query: ListQuery, signal?: AbortSignal): Promise<ListedRoom[]> {
    signal?.throwIfAborted();
    const { kept } = this;
    const isReused = kept !== undefined && !kept.isClosed && kept.token === query.token;
    const link = isReused ? kept : new ListLink(this.dial, this.clock, query.token);
    if (isReused) this.kept = undefined;
    try {
      const rooms = await link.ask(query, signal);
      this.kept?.close();
      this.kept = link;
      return rooms;
    } catch (error) {
      if (isReused && error instanceof LockstepError && error.code === 'unreachable')
        return this.page(query, signal);
      throw error;
    }
  }
}
