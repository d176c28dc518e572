import { malformed } from '../../../sim/bytes.ts';
import type { DepartureReason } from '../../../sim/game.ts';
import { seatsUpTo } from '../../../sim/spec.ts';
import { ChecksumVote } from '../../lockstep/checksum-vote.ts';
import { DesyncJudge, outvoted } from '../../lockstep/desync-verdict.ts';
import { Scheduler } from '../../lockstep/scheduler.ts';
import { NOTICE_MS } from '../../lockstep/stall-budget.ts';
import type { MatchStart, StallCause } from '../../lockstep/turn-source.ts';
import { decodeTurn, encodeTurn, endOf, type LogEnd } from '../../protocol/log.ts';
import { type ClientMessage, type Hello, REFEREE } from '../../protocol/messages.ts';
import { pack } from '../../protocol/shape.ts';
import type { Member } from '../member.ts';
import type { RoomLimits, RoomPorts, StoredRoom } from '../ports.ts';
import type { RoomConfig } from '../room-config.ts';
import { type Meta, metaShape } from '../room-meta.ts';
import type { Roster } from '../roster.ts';
import { Publisher } from './publisher.ts';
import { TurnClock } from './turn-clock.ts';

/** A room from its start on: it decides when a turn is sealed, who is in the match, and who is believed. */
export class Session {
  readonly scheduler: Scheduler;
  readonly publisher: Publisher;
  /** Seats that a desync has stopped for good. */
  readonly barred = new Set<number>();
  private readonly vote: ChecksumVote;
  private readonly turnClock: TurnClock;
  private readonly desyncs: DesyncJudge;
  private toldStalls = '[]';

  constructor(
    private readonly config: RoomConfig,
    matchStart: MatchStart,
    private readonly roster: Roster,
    private readonly ports: RoomPorts,
    limits: RoomLimits,
    nowMs: number,
  ) {
    const { players, vacant, turnMs } = matchStart.setup;
    const { saved, thin, settings } = config;
    const origin = saved?.turn ?? 0;
    const present = seatsUpTo(players).map((seat) => saved?.present.includes(seat) ?? !vacant.includes(seat));
    const leadMs = (): number =>
      Math.max(0, ...roster.members.map((member) => (member.ready ? member.delayMs : 0)));
    this.scheduler = new Scheduler(present, origin, turnMs, limits, ports.referee);
    this.vote = new ChecksumVote(origin);
    this.turnClock = new TurnClock(this.scheduler, settings, turnMs, leadMs, nowMs);
    this.desyncs = new DesyncJudge(settings.onDesync, turnMs);
    const { scheduler, vote, turnClock } = this;
    this.publisher = new Publisher({
      matchStart,
      origin,
      thin,
      roster,
      scheduler,
      vote,
      turnClock,
      ports,
      meta: () => this.meta(),
    });
    if (ports.referee) vote.enrol(REFEREE, origin);
  }

  get speed(): number {
    return this.turnClock.timeline.percent / 100;
  }

  /** Takes up the log of an earlier owner of the room. */
  recall(stored: StoredRoom, meta: Meta, nowMs: number): void {
    const { publisher, turnClock, scheduler } = this;
    const { tail } = publisher;
    const { referee } = this.ports;
    for (const checksum of stored.checksums) {
      tail.checksums.push(checksum);
      this.vote.decided = ++tail.committedChecksum;
      tail.trim();
    }
    for (const encoded of stored.turns) {
      const turn = decodeTurn(encoded);
      scheduler.recall(turn);
      tail.add(encoded.slice());
      tail.committedTurn++;
      tail.trim();
      turnClock.timeline.percent =
        turn.findLast((entry) => entry.kind === 'speed')?.percent ?? turnClock.timeline.percent;
      publisher.ended = endOf(turn) !== undefined;
      if (referee) this.vote.vote(REFEREE, [referee.run(turn, scheduler.sealed <= this.vote.decided)]);
      referee?.agreed(Math.min(scheduler.sealed, this.vote.decided));
    }
    for (const { id, budgetMs, barred } of meta.seats) {
      turnClock.budget.remainingMs[id] = budgetMs;
      if (barred) this.barred.add(id);
    }
    turnClock.timeline.anchor(scheduler.sealed + 1, nowMs);
    turnClock.pausedBy = meta.pausedBy;
    publisher.isStartStored = true;
  }

  /** Waits for those who hold a present seat. The other present seats arrive as departures. */
  begin(): void {
    for (const member of this.roster.members) member.ready = false;
    const present = this.scheduler.seats.filter((seat) => seat.present).map(({ player }) => player);
    this.publisher.founding = { present, founders: present.filter((player) => this.roster.get(player)) };
    for (const seat of this.scheduler.seats) {
      this.scheduler.rewind(seat);
      if (!seat.present) continue;
      if (this.barred.has(seat.player)) this.dismiss(seat.player, 'desync');
      else if (this.roster.get(seat.player)) this.await(seat.player, this.vote.decided);
      else this.dismiss(seat.player, 'unclaimed');
    }
  }

  /** A player who comes with no state is not waited for until it has one. */
  connect(member: Member, resume: Hello['resume'], isNewRun: boolean): void {
    if (member.isPlayer) {
      this.scheduler.rewind(this.scheduler.seats[member.id]);
      if (isNewRun) this.sitOut(member.id);
    }
    this.publisher.greet(member, resume);
    if (this.toldStalls !== '[]') this.toldStalls = '';
  }

  receive(
    member: Member,
    message: ClientMessage<'bundle' | 'enter' | 'sitOut' | 'pause' | 'resume' | 'speed'>,
    nowMs: number,
  ): void {
    const { id: player } = member;
    if (!member.isPlayer || !member.cursor || this.barred.has(player)) return;
    const { scheduler, turnClock, vote } = this;
    const seat = scheduler.seats[player];
    if (message.kind === 'bundle') {
      scheduler.take(seat, message);
      if (message.closes > 0) turnClock.budget.clearHolding(player);
      if (message.checksums.length === 0) return;
      const voted = (vote.votedThrough(player) ?? 0) + message.checksums.length;
      if (seat.awaited && voted > member.cursor.turn)
        throw malformed('a check is for a turn that is not sealed');
      vote.vote(player, message.checksums);
    } else if (message.kind === 'enter') {
      if (message.turn > vote.decided) throw malformed('a peer entered after the last agreed turn');
      turnClock.enter(seat);
      this.await(player, message.turn);
    } else if (message.kind === 'sitOut') this.sitOut(player);
    else if (seat.staying && !this.publisher.ended) this.control(player, message, nowMs);
  }

  dismiss(player: number, reason: DepartureReason): void {
    const seat = this.scheduler.seats[player];
    this.scheduler.dismiss(seat, reason);
    if (reason === 'left') this.vote.retire(player);
    else this.vote.remove(player);
    this.setReady(player, false);
  }

  /** Alive but no use: it holds up one turn, or the comparing of hashes, for too long. */
  isStuck(player: number): boolean {
    if (!this.scheduler.seats[player].awaited) return false;
    const behind = this.scheduler.sealed - (this.vote.votedThrough(player) ?? this.scheduler.sealed);
    const { timeoutMs } = this.config.settings;
    const maxBehind = Math.max(this.publisher.tail.tailTurns / 2, timeoutMs / this.turnClock.timeline.stepMs);
    return this.turnClock.budget.holdingMs[player] > timeoutMs || behind > maxBehind;
  }

  charge(nowMs: number): void {
    if (!this.publisher.ended) this.turnClock.charge(nowMs, nowMs >= this.publisher.slowAtMs);
  }

  /** Seals, compares and commits all that it can, and returns when to call again. */
  advance(nowMs: number): number {
    const { turnClock, publisher } = this;
    const { pausedBy } = turnClock;
    if (pausedBy !== undefined && !this.scheduler.seats[pausedBy].staying) turnClock.resume(nowMs);
    const sealedBefore = this.scheduler.sealed;
    const sealsAtMs = this.sealDue(nowMs);
    if (turnClock.changed) {
      turnClock.changed = false;
      publisher.metaChanged = true;
      publisher.announcePace();
    }
    // A referee votes only on what is published, so publishing can give the ballot more to decide.
    do this.compareChecksums();
    while (publisher.commit(nowMs) && this.ports.referee);
    if (publisher.ended) return Number.POSITIVE_INFINITY;
    const noticeAtMs = Math.min(turnClock.dueAtMs + NOTICE_MS, publisher.slowAtMs);
    const skipped =
      sealedBefore < this.scheduler.sealed && nowMs >= turnClock.timeline.dueAt(this.scheduler.sealed);
    if (skipped || nowMs >= noticeAtMs || this.toldStalls !== '[]') this.tellStalls(nowMs);
    return Math.min(sealsAtMs, noticeAtMs > nowMs ? noticeAtMs : Number.POSITIVE_INFINITY);
  }

  private sealDue(nowMs: number): number {
    const { scheduler, publisher } = this;
    while (!publisher.ended && nowMs < publisher.slowAtMs) {
      const atMs = this.turnClock.sealsAt(nowMs);
      if (atMs <= nowMs) this.seal(scheduler.sealed + 1 === this.config.settings.turns ? 'turns' : undefined);
      else if (this.turnClock.gathering && this.isAbandoned()) this.seal('abandoned');
      else return atMs;
    }
    return Number.POSITIVE_INFINITY;
  }

  private isAbandoned(): boolean {
    if (this.scheduler.seats.some((seat) => seat.staying)) return false;
    return !this.roster.members.some(
      (member) => member.isPlayer && member.link && !this.barred.has(member.id),
    );
  }

  private seal(end?: LogEnd): void {
    this.publisher.tail.add(encodeTurn(this.scheduler.seal(end)));
    this.publisher.ended = end !== undefined;
  }

  private compareChecksums(): void {
    const { vote, ports } = this;
    for (let decision = vote.decide(); decision; decision = vote.decide()) {
      const { checksum, groups } = decision;
      if (groups) this.judge(groups, checksum === undefined);
      if (checksum === undefined) return;
      this.publisher.tail.checksums.push(checksum);
      ports.referee?.agreed(vote.decided);
    }
  }

  private judge(groups: number[][], tie: boolean): void {
    const verdict = this.desyncs.judge(this.vote.decided, groups, tie);
    this.roster.announce({ kind: 'verdict', ...verdict });
    this.ports.referee?.verdict(verdict);
    if (tie && !this.publisher.ended) this.seal('desync');
    for (const player of outvoted(verdict)) this.sitOut(player);
    for (const player of verdict.stopped) {
      this.dismiss(player, 'desync');
      this.barred.add(player);
      this.publisher.metaChanged = true;
    }
  }

  private control(player: number, request: ClientMessage<'pause' | 'resume' | 'speed'>, nowMs: number): void {
    const { turnClock, scheduler } = this;
    if (request.kind === 'resume') turnClock.resume(nowMs);
    else if (request.kind === 'pause') {
      if (turnClock.pause(player)) scheduler.note({ kind: 'pause', player });
    } else if (request.percent !== turnClock.timeline.percent) {
      turnClock.setSpeed(player, request.percent, nowMs);
      scheduler.note({ kind: 'speed', player, percent: request.percent });
    }
  }

  private await(player: number, votesAfter: number): void {
    this.scheduler.enter(this.scheduler.seats[player]);
    if (!this.config.thin) this.vote.enrol(player, votesAfter);
    this.setReady(player, true);
  }

  private sitOut(player: number): void {
    this.scheduler.seats[player].awaited = false;
    this.vote.remove(player);
    this.setReady(player, false);
  }

  private setReady(player: number, ready: boolean): void {
    const member = this.roster.get(player);
    if (!member || member.ready === ready) return;
    member.ready = ready;
    member.hasPlayed ||= ready;
    this.roster.touch();
  }

  private tellStalls(nowMs: number): void {
    const stalls: StallCause[] =
      nowMs >= this.publisher.slowAtMs
        ? [{ cause: 'store' }]
        : this.turnClock.stalls(nowMs, (player) => Boolean(this.roster.get(player)?.link));
    const text = JSON.stringify(stalls);
    if (text !== this.toldStalls) this.roster.announce({ kind: 'waiting', stalls });
    this.toldStalls = text;
  }

  meta(): Uint8Array {
    const seats = this.roster.members
      .filter((member) => member.isPlayer)
      .map(({ id, secretHash, incarnation, name, data }) => {
        const budgetMs = Math.max(0, Math.floor(this.turnClock.budget.remainingMs[id]));
        return { id, secretHash, incarnation, name, data, budgetMs, barred: this.barred.has(id) };
      });
    return pack(metaShape, { format: 1, config: this.config, pausedBy: this.turnClock.pausedBy, seats });
  }
}
