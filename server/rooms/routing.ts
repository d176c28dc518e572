import { type Context, sleep } from '../context.ts';
import { LEASE_MS } from '../stores/redis-lease.ts';
import type { Owner } from '../stores/store.ts';
import { isStale, type JoinAttempt, roomMoved, unavailable } from './join-attempt.ts';
import type { Rooms } from './rooms.ts';

/** A dead owner's lease ends within this. */
const OWNER_WAIT_MS = LEASE_MS + 500;
const OWNER_RETRY_MS = 150;

/** Pipes the client's connection to another relay. Resolves with the cause if that relay does not answer. */
export type PipeTo = (owner: Owner) => Promise<string | undefined>;

/** Where a client is going: a room, or the queues. One relay at a time holds the lease on it. */
export interface Destination {
  /** Hands the client over, or returns the other relay that holds the lease. */
  place(): Promise<Owner | undefined>;
  /** When the client's first message was read. */
  readonly sinceMs: number;
  /** Whether the client has waited so long that it had better try again. */
  isStale?(): boolean;
  /** Absent for the queues. */
  readonly room?: string;
}

/**
 * Takes a client to its destination, on this relay or on the one that holds the lease. If that one is dead, it waits
 * for the lease to run out. Throws a refusal. A connection that another relay piped here has no `pipeTo`, so
 * that two relays cannot pass it back and forth.
 */
export async function routeToOwner(
  { place, sinceMs, isStale, room }: Destination,
  pipeTo: PipeTo | undefined,
  { clock, log }: Context,
): Promise<void> {
  for (let unreachable: Owner | undefined; ; await sleep(clock, OWNER_RETRY_MS)) {
    const owner = await place();
    if (!owner) return;
    const hasNewOwner = unreachable !== undefined && unreachable.key !== owner.key;
    if (!pipeTo || (hasNewOwner && isStale?.())) throw roomMoved();
    const cause = await pipeTo(owner);
    if (cause === undefined) return;
    unreachable = owner;
    if (clock.now() - sinceMs < OWNER_WAIT_MS) continue;
    log.warn({ room, owner: owner.url, cause }, "cannot reach a room's relay");
    throw unavailable('the relay that runs this room does not answer');
  }
}

export function routeToRoom(
  attempt: JoinAttempt,
  rooms: Rooms,
  pipeTo: PipeTo | undefined,
  context: Context,
): Promise<void> {
  const destination: Destination = {
    place: () => rooms.place(attempt),
    sinceMs: attempt.heardAtMs,
    isStale: () => isStale(attempt, context.clock.now()),
    room: attempt.hello.room,
  };
  return routeToOwner(destination, pipeTo, context);
}
