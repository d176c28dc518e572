import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';
import { MAX_USER_LENGTH } from '../protocol/credentials.ts';
import { listingData } from '../protocol/listing.ts';
import { json, MAX_PLAYER_DATA_BYTES, seat } from '../protocol/log.ts';
import { MAX_SECRET_LENGTH, savedNamesShape } from '../protocol/messages.ts';
import {
  extension,
  flag,
  list,
  optional,
  record,
  text,
  uint,
  uint32,
  type ValueOf,
} from '../protocol/shape.ts';
import { Member } from './member.ts';
import { addedConfigSettings, roomConfigFields } from './room-config.ts';
import { resultVoteShape } from './session/result-vote.ts';

/** What a room needs, beside its log, to go on in another process. Stores keep it, so it is format. */
export const metaShape = record({
  format: uint(1, 1),
  /** Without the game's traits, which are stored with the setup. */
  config: record(roomConfigFields),
  pausedBy: optional(seat),
  seats: list(
    record({
      id: seat,
      secretHash: text(MAX_SECRET_LENGTH),
      incarnation: uint32,
      name: text(MAX_NAME_LENGTH),
      data: json(MAX_PLAYER_DATA_BYTES),
      budgetMs: uint(),
      barred: flag,
    }),
    MAX_PLAYERS,
  ),
  addedSettings: addedConfigSettings,
  savedNames: extension(1, savedNamesShape),
  results: extension(2, resultVoteShape),
  /** Present if the room is listed. */
  listing: extension(3, listingData),
  /** In the order of `seats`, if any has a user. It is empty for one that has none. */
  users: extension(4, list(text(MAX_USER_LENGTH), MAX_PLAYERS)),
  label: extension(5, text(MAX_NAME_LENGTH)),
});

export type Meta = ValueOf<typeof metaShape>;

/** What a room stores of its players. */
export function storedPlayers(
  players: readonly Member[],
  budgetsMs: readonly number[],
  barred: ReadonlySet<number>,
): Pick<Meta, 'seats' | 'users'> {
  return {
    seats: players.map(({ id, secretHash, incarnation, name, data }) => {
      const budgetMs = Math.max(0, Math.floor(budgetsMs[id]));
      return { id, secretHash, incarnation, name, data, budgetMs, barred: barred.has(id) };
    }),
    users: players.some(({ user }) => user) ? players.map(({ user }) => user ?? '') : undefined,
  };
}

/** The stored players, with no links yet. */
export function membersOf({ seats, users }: Meta): Member[] {
  return seats.map(({ id, secretHash, incarnation, name, data }, index) => {
    const user = users?.[index] || undefined;
    return Object.assign(new Member(id, secretHash, 0), { incarnation, user, name, data, hasPlayed: true });
  });
}
