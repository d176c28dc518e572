// What a room's creator decided. It is fixed for the life of the room.

import { LockstepError } from '../../sim/errors.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';
import { seatsUpTo } from '../../sim/spec.ts';
import { identityFields, seats, seed, traitsShape } from '../protocol/log.ts';
import { type Hello, MAX_MESH_PLAYERS, savedNamesShape, savedShape } from '../protocol/messages.ts';
import { addedSettings, type Settings, settingsFrom, settingsShape } from '../protocol/settings.ts';
import { flag, optional, record, uint, type ValueOf } from '../protocol/shape.ts';
import type { RoomPorts } from './ports.ts';

const LOBBY_SEATS = 8;

export const roomConfigFields = {
  ...identityFields,
  lobby: flag,
  thin: flag,
  mesh: flag,
  players: uint(MAX_PLAYERS, 1),
  vacant: seats,
  seed,
  settings: settingsShape,
  saved: optional(savedShape),
};
export const roomConfigShape = record({
  ...roomConfigFields,
  traits: optional(traitsShape),
  savedNames: optional(savedNamesShape),
});
/** `label` is from the creator's join token. No client is sent it. */
export type RoomConfig = ValueOf<typeof roomConfigShape> & { readonly label?: string };
/** Ends a record that has a `config`, whose own layout holds only the settings of release 1. */
export const addedConfigSettings = addedSettings(
  0,
  ({ config }: { config: { settings: Settings } }) => config.settings,
);
export const seatCount = (config: RoomConfig): number => config.saved?.players ?? config.players;

/** The seats of the room that this hello would make under a free name. Absent if it would make none. */
export function seatsToCreate({ resume, claim, players, saved, lobby }: Hello): number | undefined {
  if (resume || claim === 'return') return undefined;
  return players ?? saved?.players ?? (lobby ? LOBBY_SEATS : undefined);
}

export function roomConfigFrom(hello: Hello, ports: RoomPorts): RoomConfig {
  const { game, version, turnMs, commands, lobby, thin, mesh, saved } = hello;
  const players = seatsToCreate(hello);
  // The other players of a quick match may have been told that it is off, so its room is not founded again.
  if (players === undefined || (hello.claim === 'again' && ports.isQuickMatch)) {
    const advice =
      hello.claim === 'new' ? '; pass `players` to create it' : '; the match that this seat was in is over';
    throw new LockstepError('no-room', `there is no room ${JSON.stringify(hello.room)}${advice}`);
  }
  if (thin && !ports.referee)
    throw new LockstepError('no-referee', 'thin clients need a relay with a referee');
  const all = seatsUpTo(saved?.players ?? players);
  const vacant = hello.vacant ?? all.filter((seat) => saved?.present.includes(seat) === false);
  const named = [...vacant, ...(saved?.present ?? []), ...(saved?.vacant ?? [])];
  if (named.some((seat) => seat >= all.length) || all.every((seat) => vacant.includes(seat))) {
    throw new LockstepError(
      'bad-argument',
      `vacant must name some, not all, of seats 0 to ${all.length - 1}`,
    );
  }
  const settings = settingsFrom(hello.settings);
  if (mesh && (ports.referee || ports.commit || settings.lateness !== 'wait')) {
    throw new LockstepError(
      'needs-room',
      'a mesh cannot have a referee, a store or lateness "skip" or "adaptive": those need a room',
    );
  }
  if (mesh && all.length > MAX_MESH_PLAYERS) {
    throw new LockstepError(
      'needs-room',
      `a mesh has at most ${MAX_MESH_PLAYERS} seats; ${all.length} need a room`,
    );
  }
  if (saved && settings.turns > 0 && settings.turns <= saved.turn) {
    throw new LockstepError(
      'bad-argument',
      `turns is ${settings.turns}, but the save is at turn ${saved.turn}`,
    );
  }
  const seed = saved?.seed ?? (thin ? ports.referee?.seed : hello.seed) ?? hello.incarnation;
  return {
    game,
    version,
    turnMs,
    commands,
    lobby,
    thin,
    mesh,
    players,
    seed,
    settings,
    saved,
    label: hello.credentials?.label,
    savedNames: saved && hello.savedNames?.slice(0, saved.players),
    traits: thin ? ports.referee?.traits : hello.traits,
    vacant: all.filter((seat) => vacant.includes(seat)),
  };
}
