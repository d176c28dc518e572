import { decodeTurn } from '../log.ts';
import { spectatorLagTurns } from '../settings.ts';
import type { Opening } from '../source.ts';
import { type Hello, REFEREE, type Told } from '../wire.ts';
import type { Ballot } from './ballot.ts';
import { Journal, TAIL_MS } from './journal.ts';
import type { Member } from './member.ts';
import type { Pacing } from './pacing.ts';
import { NOTICE_MS } from './pacing.ts';
import type { RoomPorts } from './ports.ts';
import type { Roster } from './roster.ts';
import type { Scheduler } from './scheduler.ts';

/** A match this young is quicker to run from its start than to fetch. */
const SHORT_LOG_TURNS = 40;

interface Greeting {
  readonly member: Member;
  readonly link: Member['link'];
  readonly resume: Hello['resume'];
  readonly sealed: number;
  readonly numbered: number;
}

export interface PublisherParts {
  readonly opening: Opening;
  readonly origin: number;
  readonly thin: boolean;
  readonly roster: Roster;
  readonly scheduler: Scheduler;
  readonly ballot: Ballot;
  readonly pacing: Pacing;
  readonly ports: RoomPorts;
  meta(): Uint8Array;
}

/** The last two stages of a room: nothing reaches a peer, not even its `start`, before it is committed. */
export class Publisher {
  readonly journal: Journal;
  ended = false;
  metaChanged = true;
  openingStored = false;
  founding: Pick<Told<'start'>, 'present' | 'founders'> = { present: [], founders: [] };
  private greetings: Greeting[] = [];
  private flight: { turn: number; check: number; greetings: Greeting[]; sinceMs: number } | undefined;
  private readonly spectatorLag: number;

  constructor(private readonly parts: PublisherParts) {
    const { settings, setup } = parts.opening;
    this.spectatorLag = spectatorLagTurns(settings, setup.turnMs);
    this.journal = new Journal(
      parts.origin,
      Math.ceil(TAIL_MS / setup.turnMs) + this.spectatorLag,
      parts.thin,
    );
  }

  get isIdle(): boolean {
    return !this.flight;
  }

  /** When the commit under way starts to count as a fault of the store. */
  get slowAtMs(): number {
    return this.flight ? this.flight.sinceMs + NOTICE_MS : Number.POSITIVE_INFINITY;
  }

  greet(member: Member, resume: Hello['resume']): void {
    const { sealed, seats } = this.parts.scheduler;
    this.greetings = this.greetings.filter((each) => each.member !== member && each.member.link);
    this.greetings.push({
      member,
      link: member.link,
      resume,
      sealed,
      numbered: seats[member.id]?.numbered ?? 0,
    });
    this.metaChanged ||= member.isPlayer;
  }

  /** Commits what is new. Returns whether it was also published, as it is where there is no store. */
  commit(nowMs: number): boolean {
    const { turns, checks, committedTurn, committedCheck } = this.journal;
    const isNew = turns.last > committedTurn || checks.last > committedCheck;
    if (this.flight || !(isNew || this.metaChanged || this.greetings.length > 0)) return false;
    const { ports, opening, meta } = this.parts;
    this.flight = { turn: turns.last, check: checks.last, greetings: this.greetings, sinceMs: nowMs };
    this.greetings = [];
    ports.commit?.({
      opening: this.openingStored ? undefined : opening,
      meta: this.metaChanged ? meta() : undefined,
      turnsAfter: committedTurn,
      turns: turns.between(committedTurn),
      checksAfter: committedCheck,
      checks: checks.between(committedCheck),
      ends: this.ended && turns.last > committedTurn,
    });
    this.openingStored = true;
    this.metaChanged = false;
    if (!ports.commit) this.committed(nowMs);
    return !ports.commit;
  }

  committed(nowMs: number): void {
    const { flight, journal } = this;
    if (!flight) return;
    this.flight = undefined;
    const { ports, ballot, roster } = this.parts;
    const fresh = ports.referee ? journal.turns.between(journal.committedTurn, flight.turn) : [];
    journal.committedTurn = flight.turn;
    journal.committedCheck = flight.check;
    for (const greeting of flight.greetings)
      if (greeting.link === greeting.member.link) this.start(greeting, nowMs);
    for (const member of roster.members) this.publish(member, this.ended, nowMs);
    for (const turn of fresh) ballot.vote(REFEREE, [ports.referee?.run(decodeTurn(turn)) ?? 0]);
    journal.trim();
  }

  publish(member: Member, urgent: boolean, nowMs: number): void {
    if (!member.link || !member.cursor) return;
    if (member.cursor.turn < this.journal.turns.after) {
      // It fell off the tail. It will reconnect, and take a snapshot.
      member.link.close();
      member.cursor = undefined;
    } else this.journal.publish(member, this.ended ? 0 : this.lagOf(member), urgent, nowMs);
  }

  announcePace(): void {
    const { roster, pacing } = this.parts;
    for (const member of roster.members) if (member.cursor) member.send(pacing.message(this.lagOf(member)));
  }

  private lagOf(member: Member): number {
    return member.isPlayer ? 0 : this.spectatorLag;
  }

  private start({ member, resume, sealed, numbered }: Greeting, nowMs: number): void {
    const { journal } = this;
    const { opening, origin, thin, roster, scheduler, pacing, ports } = this.parts;
    const { seed, players, vacant, playerData } = opening.setup;
    const whole = { turn: origin, agreed: origin };
    const hasDonor =
      ports.referee || roster.members.some((other) => other.ready && other.link && other !== member);
    const isShort = sealed - this.lagOf(member) - origin <= SHORT_LOG_TURNS;
    if (resume && journal.canFollow(resume)) member.cursor = { ...resume };
    else if (!resume && (isShort || !hasDonor) && journal.canFollow(whole)) member.cursor = whole;
    // One check early, since a snapshot may be of the very turn that was last agreed.
    else
      member.cursor = {
        turn: sealed,
        agreed: Math.max(journal.checks.after, Math.min(journal.committedCheck, sealed) - 1),
      };
    roster.flush(nowMs, true);
    member.send({
      kind: 'start',
      ...{ players, vacant, seed: thin ? 0 : seed, playerData: thin ? [] : playerData },
      ...{ origin, after: member.cursor.turn, agreed: member.cursor.agreed, sealed, numbered },
      ...this.founding,
      settings: opening.settings,
      refereed: Boolean(ports.referee),
      awaited: scheduler.seats[member.id]?.awaited ?? false,
    });
    member.send(pacing.message(this.lagOf(member)));
    ports.referee?.greeted(member.id);
  }
}
