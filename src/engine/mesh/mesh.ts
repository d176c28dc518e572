import { malformed } from '../../sim/bytes.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DepartureReason } from '../../sim/game.ts';
import type { PeerConnector } from '../link.ts';
import type { Opening, SourceHost, TurnSource } from '../source.ts';
import { Strikes } from '../strikes.ts';
import type { Sent } from '../wire.ts';
import { Chronicle } from './chronicle.ts';
import { Circle } from './circle.ts';
import { type Line, sendToAll } from './line.ts';
import { Membership } from './membership.ts';
import { lastTurnOf, type MeshMember, type MeshMessage, type Pulse, type View } from './messages.ts';
import { Pulser } from './pulser.ts';
import { Tally } from './tally.ts';
import { Tempo } from './tempo.ts';
import { checkMessage } from './validity.ts';
import { Watch } from './watch.ts';

const SWEEP_MS = 100;

export interface MeshPorts extends Pick<SourceHost, 'verdict' | 'refused' | 'side' | 'fail' | 'wake'> {
  now(): number;
  isAtRelay(seat: number): boolean;
  /** This peer has been let in, and needs a snapshot of `minTurn` or later. */
  admitted(minTurn: number): void;
  /** Who is connected, or holds a state, may have changed. */
  roster(): void;
}

/** A mesh match from its start, as one peer sees it. It routes what arrives to the part that it is for. */
export class Mesh {
  readonly circle: Circle;
  readonly chronicle: Chronicle;
  readonly tempo: Tempo;
  readonly tally: Tally;
  readonly watch: Watch;
  readonly membership: Membership;
  private readonly pulser: Pulser;
  private readonly strikes: readonly Strikes[];
  private leavesFor: DepartureReason = 'left';
  private askedPause = 0;
  private sweepAtMs = 0;
  private hasLeft = false;

  constructor(
    private readonly self: MeshMember,
    readonly opening: Opening,
    private readonly first: View,
    connector: PeerConnector,
    private readonly ports: MeshPorts,
  ) {
    const { settings } = opening;
    const { turnMs } = opening.setup;
    const { now, fail, wake, refused } = ports;
    const circle = new Circle(self, first, connector, {
      ...{ run: self.run, now, fail, wake },
      stepMs: () => this.tempo.stepMs,
      opened: (line) => this.opened(line),
      message: (line, message) => this.receive(line, message),
      pulse: (line, pulse) => this.receivePulse(line, pulse),
    });
    const chronicle = new Chronicle(self.seat, first, turnMs, settings.turns || Number.POSITIVE_INFINITY, {
      refused,
      misbehaved: (seat) => circle.lineTo(seat)?.ban(),
    });
    this.circle = circle;
    this.chronicle = chronicle;
    this.tempo = new Tempo(self.seat, turnMs, () => chronicle.ledger);
    this.tally = new Tally(self.seat, {
      send: (to, message) => circle.lineTo(to)?.send(message),
      closed: () => chronicle.closed,
      disputed: (turn, groups, tie) => this.judge(turn, groups, tie),
    });
    this.watch = new Watch(circle, this.tempo, this.tally, () => chronicle.ledger, settings, now());
    this.pulser = new Pulser(circle, chronicle, this.tempo, this.tally);
    this.strikes = first.standing.seats.map(() => new Strikes(turnMs));
    this.membership = new Membership(circle, chronicle, this.watch, settings.timeoutMs, {
      now,
      hasState: () => this.tally.isVoting,
      decided: (view) => this.install(view),
    });
    this.install(first);
  }

  get phase(): TurnSource['phase'] {
    if (this.membership.isCutOff) return 'reconnecting';
    return this.pulser.hasCaughtUp ? 'playing' : 'joining';
  }

  request(request: Sent<'pause' | 'resume' | 'speed'>): void {
    const { tempo, chronicle } = this;
    if (request.kind === 'speed') chronicle.dispatch.request(request);
    else if (request.kind === 'resume') this.resume();
    else if (tempo.pausedBy === undefined && this.watch.accounts[this.self.seat].budgetMs > 0) {
      this.askedPause = Math.max(chronicle.ledger.pause.number, tempo.resumed) + 1;
      chronicle.dispatch.request({ kind: 'pause', number: this.askedPause });
    }
  }

  loaded(turn: number): void {
    this.chronicle.playedThrough(turn);
    this.tally.begin(turn);
    this.pulser.hasCaughtUp = turn === lastTurnOf(this.first.standing);
    this.tellStint();
  }

  sitOut(): void {
    if (!this.tally.isVoting) return;
    this.tally.end();
    this.tellStint();
  }

  tick(): number {
    const { tally, membership } = this;
    const nowMs = this.ports.now();
    // A timer of its own would wake an idle peer for nothing, so sweeps ride on the pulses.
    if (nowMs >= this.sweepAtMs) this.sweep(nowMs);
    membership.tick();
    if (this.hasLeft) return Number.POSITIVE_INFINITY;
    if (tally.isVoting) tally.agreed.dropThrough(Math.min(tally.agreed.last, tally.ranTurn) - 1);
    const playsAtMs = this.tempo.playAt(this.pulser.reached + 1);
    if (membership.maySeal) this.tempo.tick(nowMs);
    const deadlineMs = this.pulser.tick(nowMs, membership.maySeal);
    const { sealed } = this.chronicle.ledger;
    const wasStarved = this.pulser.reached === sealed && playsAtMs <= nowMs;
    const hasAgreed = this.advance();
    const isUnblocked = wasStarved && this.chronicle.ledger.sealed > sealed;
    if (hasAgreed || isUnblocked || this.tempo.playAt(this.pulser.reached + 1) < playsAtMs - 1)
      this.ports.wake();
    return deadlineMs;
  }

  leave(): void {
    if (this.hasLeft) return;
    this.hasLeft = true;
    this.sitOut();
    if (this.membership.maySeal) this.pulser.flush(this.leavesFor);
    sendToAll(this.circle.lines, this.membership.farewell(this.leavesFor));
    this.circle.close();
  }

  private sweep(nowMs: number): void {
    const { circle, watch, membership } = this;
    this.sweepAtMs = nowMs + SWEEP_MS;
    circle.dial(this.ports.isAtRelay);
    watch.sweep(nowMs, !membership.maySeal);
    membership.sweep(nowMs);
    const { pausedBy } = this.tempo;
    if (pausedBy !== undefined && membership.maySeal) {
      const isHere = pausedBy === this.self.seat || circle.others.some(({ seat }) => seat === pausedBy);
      if (!isHere || watch.accounts[pausedBy].budgetMs <= 0) this.resume();
    }
    this.ports.roster();
  }

  private resume(): void {
    this.tempo.resume(Math.max(this.chronicle.ledger.pause.number, this.askedPause));
    if (this.circle.isMember) sendToAll(this.circle.others, { kind: 'resume', number: this.tempo.resumed });
  }

  /** Seals and compares all that it can. Returns whether more turns are agreed. */
  private advance(): boolean {
    const { chronicle, self } = this;
    if (!this.circle.isMember || this.hasLeft) return false;
    while (this.membership.maySeal && chronicle.seal())
      this.tempo.sealed(chronicle.ledger.sealed, this.ports.now());
    let stable = this.pulser.reached;
    for (const { player, awaited } of chronicle.ledger.seats) {
      // Whoever has sent its leave had promised nothing, so no decision can rest on how far it got.
      if (!awaited || player === self.seat || chronicle.ledger.streams[player].isLeaving) continue;
      stable = Math.min(stable, this.watch.accounts[player].reached);
    }
    chronicle.stabilise(stable);
    return this.tally.advance(chronicle.stable);
  }

  private tellStint(): void {
    if (this.circle.isMember) sendToAll(this.circle.others, this.tally.statement());
    this.ports.roster();
  }

  private judge(turn: number, groups: number[][], tie: boolean): void {
    const mayRepair = (seat: number): boolean =>
      !tie && this.opening.settings.onDesync === 'repair' && this.strikes[seat].allow(turn);
    const stopped = groups
      .slice(tie ? 0 : 1)
      .flat()
      .filter((seat) => !mayRepair(seat));
    for (const seat of stopped) this.watch.stop(seat, this.ports.now());
    if (stopped.includes(this.self.seat)) this.leavesFor = 'desync';
    this.ports.verdict({ turn, groups, tie, stopped });
  }

  private opened(line: Line): void {
    this.tempo.reconnected(line.seat);
    this.greet(line);
  }

  /** Says all that the other end must know, whatever it has missed. */
  private greet(line: Line): void {
    const { circle } = this;
    line.send({ kind: 'view', view: circle.view });
    for (const farewell of circle.farewells) line.send(farewell);
    if (!circle.isMember || !circle.others.includes(line)) return;
    for (const bundle of this.chronicle.dispatch.bundles) line.send(bundle);
    this.tally.reconnected(line.seat);
    line.send(this.tally.statement());
    this.tempo.greet(line);
    this.membership.greet(line);
  }

  private receive(line: Line, message: MeshMessage): void {
    checkMessage(message, this.opening.setup.players);
    if (message.kind === 'side') this.ports.side(line.seat, message.bytes);
    else if (message.kind === 'view') {
      if (message.view.number > this.circle.view.number) this.install(message.view);
    } else if (message.kind === 'farewell') {
      this.membership.noteFarewell(line, message);
      this.tempo.keepWith(this.circle.others);
    } else if (message.kind === 'call') this.membership.called(line);
    else if (this.circle.isFellow(line)) this.receiveFromFellow(line.seat, message);
    this.advance();
  }

  private receiveFromFellow(from: number, message: MeshMessage): void {
    switch (message.kind) {
      case 'bundle':
        this.chronicle.ledger.add(from, message);
        break;
      case 'stint':
      case 'checks':
        this.noteReached(from, message.after + message.checks.length);
        this.tally.receive(from, message);
        break;
      case 'recall':
        this.tally.receive(from, message);
        break;
      case 'ready':
      case 'pace':
      case 'resume':
        this.tempo.receive(from, message);
        break;
      case 'prepare':
      case 'promise':
      case 'accept':
      case 'accepted':
      case 'outbid':
        this.membership.council.receive(from, message);
    }
  }

  private receivePulse(line: Line, pulse: Pulse): void {
    if (!this.circle.isFellow(line)) return;
    const { seat } = line;
    this.chronicle.ledger.close(seat, pulse.closed);
    this.noteReached(seat, pulse.reached);
    this.watch.accounts[seat].busy = pulse.busy;
    if (pulse.sum !== undefined) this.tally.mark(seat, pulse.reached, pulse.sum);
    this.tempo.observe(line, pulse);
    this.advance();
  }

  private noteReached(seat: number, turn: number): void {
    const account = this.watch.accounts[seat];
    account.reached = Math.max(account.reached, turn);
  }

  private install(view: View): void {
    const { circle, chronicle, tally, self } = this;
    const isIn = view.members.some(({ seat, run }) => seat === self.seat && run === self.run);
    const enters = isIn && (view === this.first || view.admitted === self.seat);
    const wasMember = circle.isMember;
    if (isIn && !enters) {
      if (!wasMember) throw malformed('a view counts on a peer that it did not let in');
      chronicle.assertLeadsTo(view);
    }
    circle.install(view);
    const { after } = view.standing;
    const origin = this.first.standing.after;
    if (enters) {
      chronicle.enter(view);
      // One check early, since a snapshot may be of the very turn that the view's log starts after.
      tally.restart(Math.max(origin, after - 1));
    } else if (isIn) chronicle.continueInto(view);
    else tally.restart(origin);
    this.askedPause = Math.min(this.askedPause, view.standing.pause.number + 1);
    tally.seat(
      circle.others.map(({ seat }) => seat),
      view.admitted,
    );
    this.tempo.restart(circle.others);
    this.watch.restart((seat) => enters || seat === view.admitted, after);
    this.membership.restart();
    for (const line of circle.lines) this.greet(line);
    const reason = view.gone.find(({ seat }) => seat === self.seat)?.reason;
    if (!isIn && reason === 'desync')
      this.ports.fail(new LockstepError('desync', 'this seat was stopped by a desync'));
    else if (!isIn && wasMember && reason === 'misbehaved')
      this.ports.fail(
        new LockstepError(
          'malformed',
          'the other peers dropped this one, whose messages made no sense to them',
        ),
      );
    else if (enters && view !== this.first) this.ports.admitted(Math.max(after, origin + 1));
  }
}
