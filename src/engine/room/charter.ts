// What a room's creator decided, and who may come in under it.
import { LockstepError } from '../../sim/errors.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';
import { identityFields, identityMismatch, seats, seed } from '../log.ts';
import { type MatchSettings, settingsFrom, settingsShape } from '../settings.ts';
import { flag, optional, record, uint, type ValueOf } from '../shape.ts';
import { FIRST_SPECTATOR, type Hello, MAX_MESH_PLAYERS, MAX_SPECTATORS, savedShape } from '../wire.ts';
import type { RoomPorts } from './ports.ts';
import type { Roster } from './roster.ts';

const LOBBY_SEATS = 8;

export const charterShape = record({
  ...identityFields,
  lobby: flag,
  thin: flag,
  mesh: flag,
  players: uint(MAX_PLAYERS, 1),
  vacant: seats,
  seed,
  settings: settingsShape,
  saved: optional(savedShape),
});
export type Charter = ValueOf<typeof charterShape>;

export const range = (count: number, first = 0): number[] =>
  Array.from({ length: count }, (_, i) => first + i);
export const seatCount = (charter: Charter): number => charter.saved?.players ?? charter.players;
const quoted = JSON.stringify;

export function charterFrom(hello: Hello, ports: RoomPorts): Charter {
  const { game, version, turnMs, commands, lobby, thin, mesh, saved } = hello;
  const players = hello.players ?? saved?.players ?? (lobby ? LOBBY_SEATS : undefined);
  if (hello.resume || hello.claim === 'return' || players === undefined) {
    const advice = hello.claim === 'new' ? '; pass `players` to create it' : '; its match is over';
    throw new LockstepError('no-room', `there is no room ${quoted(hello.room)}${advice}`);
  }
  if (thin && !ports.referee)
    throw new LockstepError('no-referee', 'thin clients need a relay with a referee');
  const all = range(saved?.players ?? players);
  const vacant = hello.vacant ?? all.filter((seat) => saved?.present.includes(seat) === false);
  const named = [...vacant, ...(saved?.present ?? []), ...(saved?.vacant ?? [])];
  if (named.some((seat) => seat >= all.length) || all.every((seat) => vacant.includes(seat))) {
    throw new LockstepError(
      'bad-argument',
      `vacant must name some, not all, of seats 0 to ${all.length - 1}`,
    );
  }
  const settings = settingsFrom(hello.settings);
  if (mesh && (ports.referee || ports.commit || settings.lateness === 'skip')) {
    throw new LockstepError(
      'needs-room',
      'a mesh cannot have a referee, a store or lateness "skip": those need a room',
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
  const seed = saved?.seed ?? (thin ? ports.referee?.seed : hello.seed) ?? hello.instance;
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
    vacant: all.filter((seat) => vacant.includes(seat)),
  };
}

/** Throws, naming the first thing that a joiner asked for and the room does not have. */
export function compareWishes(charter: Charter, hello: Hello): void {
  const mismatch = identityMismatch(hello, charter, 'the room');
  if (mismatch) throw new LockstepError(mismatch.code, mismatch.message);
  const settings = Object.keys(charter.settings) as (keyof MatchSettings)[];
  const pairs: (readonly [string, unknown, unknown])[] = [
    ['thin clients', hello.thin, charter.thin],
    ['mesh', hello.mesh, charter.mesh],
    ['players', hello.players, charter.players],
    ['vacant', hello.vacant, charter.vacant],
    // A thin client may not learn the seed, not even from a refusal.
    ['seed', charter.thin ? undefined : hello.seed, charter.seed],
    ['a save at turn', hello.saved?.turn, charter.saved?.turn ?? 'none'],
    ...settings.map((key) => [key, hello.settings[key], charter.settings[key]] as const),
  ];
  for (const [name, asked, held] of pairs) {
    if (asked === undefined || quoted(asked) === quoted(held)) continue;
    throw new LockstepError(
      'setup-mismatch',
      `the room has ${name} ${quoted(held)}, but this program asked for ${quoted(asked)}`,
    );
  }
}

/** The id for a newcomer. A seat once held stays its holder's, who alone has its secret. */
export function chooseId(
  charter: Charter,
  roster: Roster,
  hello: Hello,
  limits: { seats: number; spectators: number },
): number {
  const isFree = (id: number): boolean => !roster.get(id);
  const room = `room ${quoted(hello.room)}`;
  if (hello.spectator) {
    const count = charter.thin ? 0 : Math.min(limits.spectators, MAX_SPECTATORS);
    const id = range(count, FIRST_SPECTATOR).find(isFree);
    if (id === undefined)
      throw new LockstepError('room-full', `${room} takes ${count} spectators and no more`);
    return id;
  }
  if (hello.seat !== undefined) {
    if (hello.seat >= limits.seats)
      throw new LockstepError('no-seat', `${room} has seats 0 to ${limits.seats - 1}, not ${hello.seat}`);
    if (!isFree(hello.seat)) throw new LockstepError('seat-taken', `seat ${hello.seat} of ${room} is taken`);
    return hello.seat;
  }
  const free = range(limits.seats).filter(isFree);
  const seat = free.find((each) => !charter.vacant.includes(each)) ?? free.at(0);
  if (seat === undefined)
    throw new LockstepError('room-full', `${room} is full: all ${limits.seats} seats are taken`);
  return seat;
}
