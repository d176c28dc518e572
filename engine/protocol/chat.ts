import { LockstepError } from '../../sim/errors.ts';
import { RateLimiter } from '../time/rate-limiter.ts';
import { EVERYONE, type RosterEntry } from './messages.ts';
import { pack, text, tryUnpack } from './shape.ts';
import type { SideChannel } from './side-channel.ts';

/** A line of chat. Both texts are a stranger's: show them as text, never as markup. */
export interface ChatMessage {
  /** The sender's `id` in `members`. */
  readonly from: number;
  readonly name: string;
  readonly text: string;
}

const MAX_CHAT_LENGTH = 500;
const BURST = 20;
const INTERVAL_MS = 500;
const line = text(MAX_CHAT_LENGTH);

/** Opens the chat channel, and returns the function that says something. The speaker hears it too. */
export function openChat(
  side: SideChannel,
  source: () => { readonly self: number; readonly members: readonly RosterEntry[] },
  now: () => number,
  hear: (message: ChatMessage) => void,
): (text: string) => void {
  const limiters = new Map<number, RateLimiter>();
  const admit = (from: number, burst: number): boolean => {
    const limiter = limiters.get(from) ?? new RateLimiter(burst * INTERVAL_MS);
    limiters.set(from, limiter);
    return limiter.trySpend(INTERVAL_MS, now());
  };
  const deliver = (from: number, text: string): void =>
    hear({ from, name: source().members.find(({ id }) => id === from)?.name ?? '', text });
  // Listeners allow twice the burst, since a network bunches lines up.
  const send = side.open('chat', (from, bytes) => {
    const text = tryUnpack(line, bytes);
    if (text !== undefined && admit(from, 2 * BURST)) deliver(from, text);
  });
  return (text) => {
    if (typeof text !== 'string' || text.length > MAX_CHAT_LENGTH) {
      throw new LockstepError(
        'bad-argument',
        `a chat line is a string of at most ${MAX_CHAT_LENGTH} characters`,
      );
    }
    if (!admit(source().self, BURST)) {
      throw new LockstepError(
        'too-fast',
        `chat allows ${BURST} lines at once, then one every ${INTERVAL_MS} ms`,
      );
    }
    send(EVERYONE, pack(line, text));
    deliver(source().self, text);
  };
}
