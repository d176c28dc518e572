import { malformed } from '../../sim/bytes.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { decodeTurn, encodeTurn, endOf, type LogEnd } from '../log.ts';
import { pack } from '../shape.ts';
import type { Hold, Opening } from '../source.ts';
import { Strikes } from '../strikes.ts';
import { type Hello, REFEREE, type Sent } from '../wire.ts';
import { Ballot } from './ballot.ts';
import { type Charter, range } from './charter.ts';
import type { Member } from './member.ts';
import { type Meta, metaShape } from './meta.ts';
import { NOTICE_MS, Pacing } from './pacing.ts';
import type { RoomLimits, RoomPorts, StoredRoom } from './ports.ts';
import { Publisher } from './publisher.ts';
import type { Roster } from './roster.ts';
import { Scheduler } from './scheduler.ts';

/** A room from its start on: it decides when a turn is sealed, who is in the match, and who is believed. */
export class Session {
  readonly scheduler: Scheduler;
  readonly publisher: Publisher;
  /** Seats that a desync has stopped for good. */
  readonly barred = new Set<number>();
  private readonly ballot: Ballot;
  private readonly pacing: Pacing;
  private readonly strikes: readonly Strikes[];
  private toldHolds = '[]';

  constructor(
    private readonly charter: Charter,
    opening: Opening,
    private readonly roster: Roster,
    private readonly ports: RoomPorts,
    limits: RoomLimits,
    nowMs: number,
  ) {
    const { players, vacant, turnMs } = opening.setup;
    const { saved, thin, settings } = charter;
    const origin = saved?.turn ?? 0;
    const present = range(players).map((seat) => saved?.present.includes(seat) ?? !vacant.includes(seat));
    const leadMs = (): number =>
      Math.max(0, ...roster.members.map((member) => (member.ready ? member.delayMs : 0)));
    this.scheduler = new Scheduler(present, origin, turnMs, limits, ports.referee);
    this.ballot = new Ballot(origin);
    this.pacing = new Pacing(this.scheduler, settings, turnMs, leadMs, nowMs);
    this.strikes = present.map(() => new Strikes(turnMs));
    const { scheduler, ballot, pacing } = this;
    this.publisher = new Publisher({
      opening,
      origin,
      thin,
      roster,
      scheduler,
      ballot,
      pacing,
      ports,
      meta: () => this.meta(),
    });
    if (ports.referee) ballot.enrol(REFEREE, origin);
  }

  get speed(): number {
    return this.pacing.timeline.percent / 100;
  }

  /** Takes up the log of an earlier owner of the room. */
  recall(stored: StoredRoom, meta: Meta, nowMs: number): void {
    const { publisher, pacing, scheduler } = this;
    const { journal } = publisher;
    const { referee } = this.ports;
    for (const check of stored.checks) {
      journal.checks.push(check);
      this.ballot.decided = ++journal.committedCheck;
      journal.trim();
    }
    for (const encoded of stored.turns) {
      const turn = decodeTurn(encoded);
      scheduler.recall(turn);
      journal.add(encoded.slice());
      journal.committedTurn++;
      journal.trim();
      pacing.timeline.percent =
        turn.findLast((entry) => entry.kind === 'speed')?.percent ?? pacing.timeline.percent;
      publisher.ended = endOf(turn) !== undefined;
      if (referee) this.ballot.vote(REFEREE, [referee.run(turn, scheduler.sealed <= this.ballot.decided)]);
      referee?.agreed(Math.min(scheduler.sealed, this.ballot.decided));
    }
    for (const { id, budgetMs, barred } of meta.seats) {
      pacing.accounts[id].budgetMs = budgetMs;
      if (barred) this.barred.add(id);
    }
    pacing.timeline.anchor(scheduler.sealed + 1, nowMs);
    pacing.pausedBy = meta.pausedBy;
    publisher.openingStored = true;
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
      else if (this.roster.get(seat.player)) this.await(seat.player, this.ballot.decided);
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
    if (this.toldHolds !== '[]') this.toldHolds = '';
  }

  receive(
    member: Member,
    message: Sent<'bundle' | 'enter' | 'sitOut' | 'pause' | 'resume' | 'speed'>,
    nowMs: number,
  ): void {
    const { id: player } = member;
    if (!member.isPlayer || !member.cursor || this.barred.has(player)) return;
    const { scheduler, pacing, ballot } = this;
    const seat = scheduler.seats[player];
    if (message.kind === 'bundle') {
      scheduler.take(seat, message);
      if (message.closes > 0) pacing.accounts[player].holdingMs = 0;
      if (message.checks.length === 0) return;
      const voted = (ballot.votedThrough(player) ?? 0) + message.checks.length;
      if (seat.awaited && voted > member.cursor.turn)
        throw malformed('a check is for a turn that is not sealed');
      ballot.vote(player, message.checks);
    } else if (message.kind === 'enter') {
      if (message.turn > ballot.decided) throw malformed('a peer entered after the last agreed turn');
      const account = pacing.accounts[player];
      if (!account.entered || !seat.awaited) account.holdingMs = 0;
      account.entered = true;
      this.await(player, message.turn);
    } else if (message.kind === 'sitOut') this.sitOut(player);
    else if (seat.staying && !this.publisher.ended) this.control(player, message, nowMs);
  }

  dismiss(player: number, reason: DepartureReason): void {
    const seat = this.scheduler.seats[player];
    this.scheduler.dismiss(seat, reason);
    if (reason === 'left') this.ballot.retire(player);
    else this.ballot.remove(player);
    this.setReady(player, false);
  }

  /** Alive but no use: it holds up one turn, or the comparing of hashes, for too long. */
  isStuck(player: number): boolean {
    if (!this.scheduler.seats[player].awaited) return false;
    const behind = this.scheduler.sealed - (this.ballot.votedThrough(player) ?? this.scheduler.sealed);
    const { timeoutMs } = this.charter.settings;
    const maxBehind = Math.max(this.publisher.journal.tailTurns / 2, timeoutMs / this.pacing.timeline.stepMs);
    return this.pacing.accounts[player].holdingMs > timeoutMs || behind > maxBehind;
  }

  charge(nowMs: number): void {
    if (!this.publisher.ended) this.pacing.charge(nowMs, nowMs >= this.publisher.slowAtMs);
  }

  /** Seals, compares and commits all that it can, and returns when to call again. */
  advance(nowMs: number): number {
    const { pacing, publisher } = this;
    const { pausedBy } = pacing;
    if (pausedBy !== undefined && !this.scheduler.seats[pausedBy].staying) pacing.resume(nowMs);
    const sealedBefore = this.scheduler.sealed;
    const sealsAtMs = this.sealDue(nowMs);
    if (pacing.changed) {
      pacing.changed = false;
      publisher.metaChanged = true;
      publisher.announcePace();
    }
    // A referee votes only on what is published, so publishing can give the ballot more to decide.
    do this.compareChecks();
    while (publisher.commit(nowMs) && this.ports.referee);
    if (publisher.ended) return Number.POSITIVE_INFINITY;
    const noticeAtMs = Math.min(pacing.dueAtMs + NOTICE_MS, publisher.slowAtMs);
    const skipped =
      sealedBefore < this.scheduler.sealed && nowMs >= pacing.timeline.dueAt(this.scheduler.sealed);
    if (skipped || nowMs >= noticeAtMs || this.toldHolds !== '[]') this.tellHolds(nowMs);
    return Math.min(sealsAtMs, noticeAtMs > nowMs ? noticeAtMs : Number.POSITIVE_INFINITY);
  }

  private sealDue(nowMs: number): number {
    const { scheduler, publisher } = this;
    while (!publisher.ended && nowMs < publisher.slowAtMs) {
      const atMs = this.pacing.sealsAt(nowMs);
      if (atMs <= nowMs)
        this.seal(scheduler.sealed + 1 === this.charter.settings.turns ? 'turns' : undefined);
      else if (this.pacing.gathering && this.isAbandoned()) this.seal('abandoned');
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
    this.publisher.journal.add(encodeTurn(this.scheduler.seal(end)));
    this.publisher.ended = end !== undefined;
  }

  private compareChecks(): void {
    const { ballot, ports } = this;
    for (let decision = ballot.decide(); decision; decision = ballot.decide()) {
      const { check, groups } = decision;
      if (groups) this.judge(groups, check === undefined);
      if (check === undefined) return;
      this.publisher.journal.checks.push(check);
      ports.referee?.agreed(ballot.decided);
    }
  }

  private judge(groups: number[][], tie: boolean): void {
    const turn = this.ballot.decided;
    const odd = groups.slice(tie ? 0 : 1).flat();
    const mayRepair = (player: number): boolean =>
      !tie && this.charter.settings.onDesync === 'repair' && this.strikes[player].allow(turn);
    const stopped = odd.filter((player) => !mayRepair(player));
    const verdict = { turn, groups, tie, stopped };
    this.roster.announce({ kind: 'verdict', ...verdict });
    this.ports.referee?.verdict(verdict);
    if (tie && !this.publisher.ended) this.seal('desync');
    for (const player of odd) this.sitOut(player);
    for (const player of stopped) {
      this.dismiss(player, 'desync');
      this.barred.add(player);
      this.publisher.metaChanged = true;
    }
  }

  private control(player: number, request: Sent<'pause' | 'resume' | 'speed'>, nowMs: number): void {
    const { pacing, scheduler } = this;
    if (request.kind === 'resume') pacing.resume(nowMs);
    else if (request.kind === 'pause') {
      if (pacing.pause(player)) scheduler.note({ kind: 'pause', player });
    } else if (request.percent !== pacing.timeline.percent) {
      pacing.setSpeed(player, request.percent, nowMs);
      scheduler.note({ kind: 'speed', player, percent: request.percent });
    }
  }

  private await(player: number, votesAfter: number): void {
    this.scheduler.enter(this.scheduler.seats[player]);
    if (!this.charter.thin) this.ballot.enrol(player, votesAfter);
    this.setReady(player, true);
  }

  private sitOut(player: number): void {
    this.scheduler.seats[player].awaited = false;
    this.ballot.remove(player);
    this.setReady(player, false);
  }

  private setReady(player: number, ready: boolean): void {
    const member = this.roster.get(player);
    if (!member || member.ready === ready) return;
    member.ready = ready;
    member.hasPlayed ||= ready;
    this.roster.touch();
  }

  private tellHolds(nowMs: number): void {
    const holds: Hold[] =
      nowMs >= this.publisher.slowAtMs
        ? [{ cause: 'store' }]
        : this.pacing.holds(nowMs, (player) => Boolean(this.roster.get(player)?.link));
    const text = JSON.stringify(holds);
    if (text !== this.toldHolds) this.roster.announce({ kind: 'waiting', holds });
    this.toldHolds = text;
  }

  meta(): Uint8Array {
    const seats = this.roster.members
      .filter((member) => member.isPlayer)
      .map(({ id, digest, instance, name, data }) => {
        const budgetMs = Math.max(0, Math.floor(this.pacing.accounts[id].budgetMs));
        return { id, digest, instance, name, data, budgetMs, barred: this.barred.has(id) };
      });
    return pack(metaShape, { format: 1, charter: this.charter, pausedBy: this.pacing.pausedBy, seats });
  }
}
