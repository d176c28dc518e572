import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Link, LinkEvents } from '../../protocol/link.ts';
import type { ListedRoom } from '../../protocol/listing.ts';
import { pack, tryUnpack } from '../../protocol/shape.ts';
import { refuse } from '../../room/member.ts';
import type { Clock } from '../../time/clock.ts';
import { RateLimiter } from '../../time/rate-limiter.ts';
import { fromMatchmaking, type ListQuery, toMatchmaking } from '../messages.ts';

/** Twenty pages a second, and as many at once. A faster reader waits. */
const PAGE_MS = 50;
const BURST_MS = 1000;
const IDLE_MS = 10_000;

/** Answers one link's queries for the room list, one at a time. `pageFor` refuses by throwing. */
export function serveList(
  link: Link,
  first: ListQuery,
  clock: Clock,
  pageFor: (query: ListQuery) => ListedRoom[] | Promise<ListedRoom[]>,
): LinkEvents {
  const limiter = new RateLimiter(BURST_MS);
  let state: 'idle' | 'answering' | 'closed' = 'idle';
  let cancelTimer: (() => void) | undefined;

  const close = (): void => {
    state = 'closed';
    cancelTimer?.();
  };
  const answer = async (query: ListQuery): Promise<void> => {
    try {
      const rooms = await pageFor(query);
      if (state === 'closed') return;
      state = 'idle';
      cancelTimer = clock.after(IDLE_MS, () => link.close());
      link.send(pack(fromMatchmaking, { kind: 'rooms', rooms }));
    } catch (error) {
      close();
      refuse(link, error instanceof LockstepError ? error.code : 'unavailable', messageOf(error));
    }
  };
  const take = (query: ListQuery): void => {
    const nowMs = clock.now();
    state = 'answering';
    cancelTimer?.();
    limiter.spend(PAGE_MS, nowMs);
    if (limiter.paidAt <= nowMs) void answer(query);
    else cancelTimer = clock.after(limiter.paidAt - nowMs, () => void answer(query));
  };

  take(first);
  return {
    close,
    message(frame) {
      const query = tryUnpack(toMatchmaking, frame);
      if (state === 'idle' && query?.kind === 'list') return take(query);
      close();
      refuse(link, 'malformed', 'only another list may follow a list, once that has been answered');
    },
  };
}
