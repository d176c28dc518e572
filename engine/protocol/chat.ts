import { LockstepError } from '../../sim/errors.ts';
import { RateLimiter } from '../time/rate-limiter.ts';
import { MAX_CHAT_LENGTH } from './messages.ts';
import { text } from './shape.ts';

/** A line of chat. Both texts are a stranger's: show them as text, never as markup. */
export interface ChatMessage {
  /** The sender's `id` in `members`. */
  readonly from: number;
  readonly name: string;
  readonly text: string;
}

const BURST = 20;
const INTERVAL_MS = 500;

/** A line on the side channel, which is how release 1 says and hears it. */
export const chatLine = text(MAX_CHAT_LENGTH);

/** How fast one person may talk. */
export class ChatRate {
  private readonly limiter: RateLimiter;

  /** Whoever listens allows twice the speaker's burst, since a network bunches lines up. */
  constructor(end: 'speaker' | 'listener') {
    this.limiter = new RateLimiter((end === 'speaker' ? 1 : 2) * BURST * INTERVAL_MS);
  }

  admits(nowMs: number): boolean {
    return this.limiter.trySpend(INTERVAL_MS, nowMs);
  }
}

/** Keeps a listener's `ChatRate` for each speaker. */
export function speakerRates(): (speaker: number, nowMs: number) => boolean {
  const rates = new Map<number, ChatRate>();
  return (speaker, nowMs) => {
    const rate = rates.get(speaker) ?? new ChatRate('listener');
    rates.set(speaker, rate);
    return rate.admits(nowMs);
  };
}

/** Throws unless this program may say the line now. */
export function assertMaySay(line: string, rate: ChatRate, nowMs: number): void {
  if (typeof line !== 'string' || line.length > MAX_CHAT_LENGTH)
    throw new LockstepError(
      'bad-argument',
      `a chat line is a string of at most ${MAX_CHAT_LENGTH} characters`,
    );
  if (!rate.admits(nowMs))
    throw new LockstepError(
      'too-fast',
      `chat allows ${BURST} lines at once, then one every ${INTERVAL_MS} ms`,
    );
}
