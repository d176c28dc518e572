// Who may come into a room, and as whom.
import { LockstepError } from '../../sim/errors.ts';
import { identityMismatch } from '../log.ts';
import type { MatchSettings } from '../settings.ts';
import { FIRST_SPECTATOR, type Hello, MAX_SPECTATORS } from '../wire.ts';
import { type Charter, range, seatCount } from './charter.ts';
import { Member } from './member.ts';
import type { Roster } from './roster.ts';
import type { Session } from './session.ts';

const quoted = JSON.stringify;

/** Throws, naming the first thing that a joiner asked for and the room does not have. */
function compareWishes(charter: Charter, hello: Hello, seats: number): void {
  const mismatch = identityMismatch(hello, charter, 'the room');
  if (mismatch) throw new LockstepError(mismatch.code, mismatch.message);
  const settings = Object.keys(charter.settings) as (keyof MatchSettings)[];
  const pairs: (readonly [string, unknown, unknown])[] = [
    ['thin clients', hello.thin, charter.thin],
    ['mesh', hello.mesh, charter.mesh],
    // A lobby may start with fewer seats than it was opened with.
    ['players', hello.players === seats ? undefined : hello.players, charter.players],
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

/** The id for a newcomer. A seat once played stays its holder's, who alone has its secret. */
function chooseId(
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

/** Frees the seats of late joiners who went before they played. A mesh's room cannot tell who has. */
function freeUnusedSeats(charter: Charter, roster: Roster, nowMs: number): void {
  for (const member of charter.mesh ? [] : [...roster.members]) {
    const isGone = !member.link && nowMs - member.heardAtMs > charter.settings.timeoutMs;
    if (isGone && !member.hasPlayed) roster.remove(member);
  }
}

/** Finds the member that a hello is from, or adds one. Throws the refusal. */
export function identify(
  {
    charter,
    roster,
    session,
    spectators,
  }: { charter: Charter; roster: Roster; session?: Session; spectators: number },
  hello: Hello,
  digest: string,
  nowMs: number,
): Member {
  const seats = session?.scheduler.seats.length ?? seatCount(charter);
  compareWishes(charter, hello, seats);
  const known = roster.members.find((member) => member.digest === digest);
  if (known) {
    if (hello.claim === 'again' && known.instance !== hello.instance) {
      throw new LockstepError('replaced', 'another program took this seat with its secret');
    }
    if (session?.barred.has(known.id)) throw new LockstepError('desync', 'this seat was stopped by a desync');
    return known;
  }
  if (hello.resume && !session) throw new LockstepError('no-room', 'this room has lost its match');
  if (!hello.spectator && (hello.claim === 'return' || hello.resume)) {
    throw new LockstepError('wrong-secret', 'no seat in this room has that secret');
  }
  if (session?.publisher.ended && !hello.resume)
    throw new LockstepError('ended', "this room's match has ended");
  if (!hello.spectator) freeUnusedSeats(charter, roster, nowMs);
  const id = chooseId(charter, roster, hello, { seats, spectators });
  const member = Object.assign(new Member(id, digest, nowMs), { name: hello.name, data: hello.data });
  roster.members.push(member);
  return member;
}
