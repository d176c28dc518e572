// Whether a new spectator is listed in the roster, or is one of the crowd.
import { LockstepError } from '../../sim/errors.ts';
import { seatsUpTo } from '../../sim/spec.ts';
import {
  FIRST_SPECTATOR,
  type Hello,
  MAX_LISTED_SPECTATORS,
  type RosterEntry,
  rosterEntryShape,
} from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import type { Roster } from './roster.ts';

/** Where there can be a crowd, the list takes this many. That leaves ids for spectators of release 1. */
const USUALLY_LISTED = 64;
/** And their entries take this much at most, which is what their arrival costs each player. */
const USUALLY_LISTED_BYTES = 4096;

function fitsList(listed: readonly RosterEntry[], { name, data, engine, credentials }: Hello): boolean {
  if (listed.length >= USUALLY_LISTED) return false;
  const own = { id: 0, name, data, engine, user: credentials?.user, connected: true, ready: false };
  const bytes = [...listed, own].reduce((sum, entry) => sum + pack(rosterEntryShape, entry).length, 0);
  return listed.length === 0 || bytes <= USUALLY_LISTED_BYTES;
}

/** Throws the refusal. `limit` is how many spectators the room takes. */
export function chooseSpectatorId(roster: Roster, hello: Hello, limit: number): number {
  const room = `room ${JSON.stringify(hello.room)}`;
  const listed = roster.listed.filter(({ isPlayer }) => !isPlayer).map(({ entry }) => entry);
  if (listed.length + roster.crowdSize >= limit)
    throw new LockstepError('room-full', `${room} takes ${limit} spectators and no more`);
  // A program of release 1 can neither have an id in the crowd, nor give a snapshot to one or to the room.
  const players = roster.listed.filter(({ isPlayer, link }) => isPlayer && link);
  const hasOnlyOldPlayers = players.length > 0 && players.every(({ revision }) => revision === 0);
  const mayBeInCrowd = limit > MAX_LISTED_SPECTATORS && hello.revision && !hasOnlyOldPlayers;
  if (mayBeInCrowd && !fitsList(listed, hello)) return roster.nextCrowdId;
  const taken = new Set(listed.map(({ id }) => id));
  const index = seatsUpTo(MAX_LISTED_SPECTATORS).find((each) => !taken.has(FIRST_SPECTATOR + each));
  if (index !== undefined) return FIRST_SPECTATOR + index;
  const whose = hello.revision ? "its players'" : "this program's";
  throw new LockstepError(
    'protocol-mismatch',
    `${room} has ${MAX_LISTED_SPECTATORS} spectators or more, and a crowd needs a newer lockstep-rts than ${whose}`,
  );
}
