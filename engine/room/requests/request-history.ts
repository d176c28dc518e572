import { MAX_PENDING_REQUESTS } from '../../protocol/messages.ts';

/** Tells whoever made a request that it is done or, with a sentence, why it failed. */
export type Answer = (failure?: string) => void;

export const UNKNOWN_FATE = 'the link broke, and the room cannot tell whether this took effect';

/** What a room remembers of one program's requests, so that a repeat is answered and not carried out again. */
export class RequestHistory {
  private handledThrough = 0;
  /** Those that the room has begun and will answer later. */
  private readonly open = new Set<number>();
  private readonly failures = new Map<number, string>();
  /** A request up to this number may have failed, although `failures` no longer says so. */
  private forgottenThrough = 0;

  constructor(private readonly send: (number: number, failure: string | undefined) => void) {}

  /** Returns how to answer a new request. For a repeat it returns nothing, and repeats the answer if there is one. */
  take(number: number): Answer | undefined {
    if (number > this.handledThrough) {
      this.handledThrough = number;
      this.open.add(number);
      return (failure) => this.answer(number, failure);
    }
    if (!this.open.has(number))
      this.send(
        number,
        this.failures.get(number) ?? (number <= this.forgottenThrough ? UNKNOWN_FATE : undefined),
      );
    return undefined;
  }

  private answer(number: number, failure: string | undefined): void {
    this.open.delete(number);
    this.send(number, failure);
    if (failure === undefined) return;
    this.failures.set(number, failure);
    if (this.failures.size <= MAX_PENDING_REQUESTS) return;
    const [oldest] = this.failures.keys();
    this.failures.delete(oldest);
    this.forgottenThrough = Math.max(this.forgottenThrough, oldest);
  }
}
