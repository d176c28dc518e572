import type { ChecksumVote } from '../../lockstep/checksum-vote.ts';
import type { Scheduler } from '../../lockstep/scheduler.ts';
import { NOTICE_MS } from '../../lockstep/stall-budget.ts';
import type { MatchStart } from '../../lockstep/turn-source.ts';
import { decodeTurn } from '../../protocol/log.ts';
import { type Hello, REFEREE, type ServerMessage } from '../../protocol/messages.ts';
import { spectatorLagTurns } from '../../protocol/settings.ts';
import type { Member } from '../member.ts';
import type { RoomPorts } from '../ports.ts';
import type { Roster } from '../roster.ts';
import { LogTail, TAIL_MS } from './log-tail.ts';
import type { TurnClock } from './turn-clock.ts';

/** A match this young is quicker to run from its start than to fetch. */
const SHORT_LOG_TURNS = 40;

interface Greeting {
  readonly member: Member;
  readonly link: Member['link'];
  readonly resume: Hello['resume'];
  readonly sealed: number;
  readonly loggedCommands: number;
}

export interface PublisherParts {
  readonly matchStart: MatchStart;
  readonly origin: number;
  readonly thin: boolean;
  readonly roster: Roster;
  readonly scheduler: Scheduler;
  readonly vote: ChecksumVote;
  readonly turnClock: TurnClock;
  readonly ports: RoomPorts;
  meta(): Uint8Array;
}

/** The last two stages of a room: nothing reaches a peer, not even its `start`, before it is committed. */
export class Publisher {
  readonly tail: LogTail;
  ended = false;
  metaChanged = true;
  isStartStored = false;
  founding: Pick<ServerMessage<'start'>, 'present' | 'founders'> = { present: [], founders: [] };
  private greetings: Greeting[] = [];
  private flight: { turn: number; checksum: number; greetings: Greeting[]; sinceMs: number } | undefined;
  private readonly spectatorLag: number;

  constructor(private readonly parts: PublisherParts) {
    const { settings, setup } = parts.matchStart;
    this.spectatorLag = spectatorLagTurns(settings, setup.turnMs);
    this.tail = new LogTail(parts.origin, Math.ceil(TAIL_MS / setup.turnMs) + this.spectatorLag, parts.thin);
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
      loggedCommands: seats[member.id]?.loggedCommands ?? 0,
    });
    this.metaChanged ||= member.isPlayer;
  }

  /** Commits what is new. Returns whether it was also published, as it is where there is no store. */
  commit(nowMs: number): boolean {
    const { turns, checksums, committedTurn, committedChecksum } = this.tail;
    const isNew = turns.last > committedTurn || checksums.last > committedChecksum;
    if (this.flight || !(isNew || this.metaChanged || this.greetings.length > 0)) return false;
    const { ports, matchStart, meta } = this.parts;
    this.flight = { turn: turns.last, checksum: checksums.last, greetings: this.greetings, sinceMs: nowMs };
    this.greetings = [];
    ports.commit?.({
      matchStart: this.isStartStored ? undefined : matchStart,
      meta: this.metaChanged ? meta() : undefined,
      turnsAfter: committedTurn,
      turns: turns.between(committedTurn),
      checksumsAfter: committedChecksum,
      checksums: checksums.between(committedChecksum),
      ends: this.ended && turns.last > committedTurn,
    });
    this.isStartStored = true;
    this.metaChanged = false;
    if (!ports.commit) this.committed(nowMs);
    return !ports.commit;
  }

  committed(nowMs: number): void {
    const { flight, tail } = this;
    if (!flight) return;
    this.flight = undefined;
    const { ports, vote, roster } = this.parts;
    const fresh = ports.referee ? tail.turns.between(tail.committedTurn, flight.turn) : [];
    tail.committedTurn = flight.turn;
    tail.committedChecksum = flight.checksum;
    for (const greeting of flight.greetings)
      if (greeting.link === greeting.member.link) this.start(greeting, nowMs);
    for (const member of roster.members) this.publish(member, this.ended, nowMs);
    for (const turn of fresh) vote.vote(REFEREE, [ports.referee?.run(decodeTurn(turn)) ?? 0]);
    tail.trim();
  }

  publish(member: Member, urgent: boolean, nowMs: number): void {
    if (!member.link || !member.cursor) return;
    if (member.cursor.turn < this.tail.turns.after) {
      // It fell off the tail. It will reconnect, and take a snapshot.
      member.link.close();
      member.cursor = undefined;
    } else this.tail.publish(member, this.ended ? 0 : this.lagOf(member), urgent, nowMs);
  }

  announcePace(): void {
    const { roster, turnClock } = this.parts;
    for (const member of roster.members)
      if (member.cursor) member.send(turnClock.message(this.lagOf(member)));
  }

  private lagOf(member: Member): number {
    return member.isPlayer ? 0 : this.spectatorLag;
  }

  private start({ member, resume, sealed, loggedCommands }: Greeting, nowMs: number): void {
    const { tail } = this;
    const { matchStart, origin, thin, roster, scheduler, turnClock, ports } = this.parts;
    const { seed, players, vacant, playerData } = matchStart.setup;
    const whole = { turn: origin, agreed: origin };
    const hasDonor =
      ports.referee || roster.members.some((other) => other.ready && other.link && other !== member);
    const isShort = sealed - this.lagOf(member) - origin <= SHORT_LOG_TURNS;
    if (resume && tail.canFollow(resume)) member.cursor = { ...resume };
    else if (!resume && (isShort || !hasDonor) && tail.canFollow(whole)) member.cursor = whole;
    // One check early, since a snapshot may be of the very turn that was last agreed.
    else
      member.cursor = {
        turn: sealed,
        agreed: Math.max(tail.checksums.after, Math.min(tail.committedChecksum, sealed) - 1),
      };
    roster.flush(nowMs, true);
    member.send({
      kind: 'start',
      ...{ players, vacant, seed: thin ? 0 : seed, playerData: thin ? [] : playerData },
      ...{ origin, after: member.cursor.turn, agreed: member.cursor.agreed, sealed, loggedCommands },
      ...this.founding,
      settings: matchStart.settings,
      refereed: Boolean(ports.referee),
      awaited: scheduler.seats[member.id]?.awaited ?? false,
    });
    member.send(turnClock.message(this.lagOf(member)));
    ports.referee?.greeted(member.id);
  }
}
