// The names of keys, which are a stored format.
import { reportIdOf, roomKey } from './store.ts';

/** The reports, and when each is due. redis-outbox.ts describes them. */
export const OUTBOX_KEYS = ['lockstep:{reports}', 'lockstep:{reports}:due'];

/** A room's hash, and its log. */
export function roomKeysOf(room: string): [string, string] {
  const key = `lockstep:{${roomKey(room)}}`;
  return [key, `${key}:log`];
}

/** `match` is the field of that name in the room's hash. It is empty for a match that release 1 started. */
export const matchIdOf = (room: string, match: Buffer): string => reportIdOf(`${roomKey(room)} ${match}`);

export const replayKeyOf = (room: string, matchId: string): string =>
  `${roomKeysOf(room)[0]}:replay:${matchId}`;
