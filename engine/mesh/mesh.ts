import { malformed } from '../../sim/bytes.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { seatsUpTo } from '../../sim/spec.ts';
import { DesyncJudge } from '../lockstep/desync-verdict.ts';
import type {
  LinkFigures,
  MatchStart,
  PendingCommand,
  SourceHost,
  StallCause,
  TurnSource,
} from '../lockstep/turn-source.ts';
import type { PeerConnector } from '../protocol/link.ts';
import type { Turn } from '../protocol/log.ts';
import { type ClientMessage, EVERYONE } from '../protocol/messages.ts';
import { ChecksumExchange } from './checksum-exchange.ts';
import { type PeerConnection, sendToAll } from './connections/peer-connection.ts';
import { PeerSet } from './connections/peer-set.ts';
import { HeartbeatSender } from './heartbeat-sender.ts';
import { TurnLog } from './log/turn-log.ts';
import { FailureDetector } from './membership/failure-detector.ts';
import { Membership } from './membership/membership.ts';
import { checkMessage } from './message-validation.ts';
import { type Heartbeat, lastTurnOf, type MeshMember, type MeshMessage, type View } from './messages.ts';
import { TimeSync } from './time-sync.ts';

const SWEEP_MS = 100;

export interface MeshPorts extends Pick<SourceHost, 'verdict' | 'refused' | 'side' | 'fail' | 'wake'> {
  now(): number;
  isAtRelay(seat: number): boolean;
  /** This peer has been let in, and needs a snapshot of `minTurn` or later. */
  admitted(minTurn: number): void;
  /** Who is connected, or holds a state, may have changed. */
  roster(): void;
}

/** How the match began. Every peer, also one that comes late, must be given the same. */
export interface MeshOpening {
  readonly players: number;
  /** The turn that the first turn follows: 0, or that of a saved game. */
  readonly origin: number;
  /** The seats that the opening state counts as present. */
  readonly present: readonly number[];
  /** The seats that start the match, in rising order. */
  readonly founders: readonly number[];
}

/** What the mesh knows of one seat. */
export interface SeatState {
  /** Another peer has said hello from this seat. */
  readonly isKnown: boolean;
  readonly connected: boolean;
  /** It holds a good state, and so can give a snapshot. */
  readonly ready: boolean;
}

/** Every peer derives it from the same opening, so it needs no decision. */
function firstView({ players, origin, present, founders }: MeshOpening): View {
  const seats = seatsUpTo(players).map((seat) => ({ present: present.includes(seat), loggedCommands: 0 }));
  return {
    number: 0,
    members: founders.map((seat) => ({ seat, incarnation: 0 })),
    gone: [],
    standing: { after: origin, turns: [], seats, percent: 100, pause: { number: 0, turn: 0, player: 0 } },
  };
}

/** A mesh match from its start, as one peer sees it. It routes what arrives to the part that it is for. */
export class Mesh {
  readonly peers: PeerSet;
  readonly turnLog: TurnLog;
  readonly timeSync: TimeSync;
  readonly exchange: ChecksumExchange;
  readonly detector: FailureDetector;
  readonly membership: Membership;
  private readonly heartbeats: HeartbeatSender;
  private readonly desyncs: DesyncJudge;
  private readonly first: View;
  private leavesFor: DepartureReason = 'left';
  private askedPause = 0;
  private sweepAtMs = 0;
  private hasLeft = false;

  constructor(
    private readonly self: MeshMember,
    readonly matchStart: MatchStart,
    opening: MeshOpening,
    connector: PeerConnector,
    private readonly ports: MeshPorts,
  ) {
    const first = firstView(opening);
    this.first = first;
    const { settings } = matchStart;
    const { turnMs } = matchStart.setup;
    const { now, fail, wake, refused } = ports;
    const peers = new PeerSet(self, first, connector, {
      ...{ incarnation: self.incarnation, now, fail, wake },
      stepMs: () => this.timeSync.stepMs,
      opened: (connection) => this.opened(connection),
      message: (connection, message) => this.receive(connection, message),
      heartbeat: (connection, heartbeat) => this.receiveHeartbeat(connection, heartbeat),
    });
    const turnLog = new TurnLog(self.seat, first, turnMs, settings.turns || Number.POSITIVE_INFINITY, {
      refused,
      misbehaved: (seat) => peers.connectionTo(seat)?.ban(),
    });
    this.peers = peers;
    this.turnLog = turnLog;
    this.timeSync = new TimeSync(self.seat, turnMs, () => turnLog.inputs);
    this.exchange = new ChecksumExchange(self.seat, {
      send: (to, message) => peers.connectionTo(to)?.send(message),
      closed: () => turnLog.closed,
      disputed: (turn, groups, tie) => this.judge(turn, groups, tie),
    });
    this.detector = new FailureDetector(
      peers,
      this.timeSync,
      this.exchange,
      () => turnLog.inputs,
      settings,
      now(),
    );
    this.heartbeats = new HeartbeatSender(peers, turnLog, this.timeSync, this.exchange);
    this.desyncs = new DesyncJudge(settings.onDesync, turnMs);
    this.membership = new Membership(peers, turnLog, this.detector, settings.timeoutMs, {
      now,
      hasState: () => this.exchange.isVoting,
      decided: (view) => this.install(view),
    });
    this.install(first);
  }

  get phase(): TurnSource['phase'] {
    if (this.membership.isCutOff) return 'reconnecting';
    return this.heartbeats.hasCaughtUp ? 'playing' : 'joining';
  }

  get stalls(): readonly StallCause[] {
    return this.detector.stalls;
  }

  get pausedBy(): number | undefined {
    return this.timeSync.pausedBy;
  }

  get speedPercent(): number {
    return this.turnLog.inputs.percent;
  }

  /** Of the direct links. The round trip is the longest to any member. */
  get figures(): LinkFigures {
    let [bytesUp, bytesDown] = [0, 0];
    for (const { traffic } of this.peers.connections) {
      bytesUp += traffic.up;
      bytesDown += traffic.down;
    }
    return { rttMs: this.peers.rttMs, delayMs: this.timeSync.delayMs, bytesUp, bytesDown };
  }

  get pending(): readonly PendingCommand[] {
    return this.turnLog.unacked.outbox.pending(this.turnLog.inputs.sealed + 1, this.commandTurn);
  }

  get commandTurn(): number {
    return this.turnLog.closed + 1;
  }

  /** By seat, this peer's own among them. */
  get seats(): SeatState[] {
    return this.first.standing.seats.map((_, seat) => {
      const connection = this.peers.connectionTo(seat);
      return {
        isKnown: connection?.incarnation !== undefined,
        connected: !connection || this.detector.isConnected(connection, this.ports.now()),
        ready: this.exchange.holdsState(seat),
      };
    });
  }

  send(command: Uint8Array): void {
    this.turnLog.unacked.send(command);
  }

  /** To one seat or `EVERYONE`. Returns the seats that it could not be sent to, for want of an open link. */
  sendSide(to: number, bytes: Uint8Array): number[] {
    const connections = this.peers.connections.filter(({ seat }) => to === EVERYONE || seat === to);
    sendToAll(connections, { kind: 'side', bytes });
    return connections.filter(({ isOpen }) => !isOpen).map(({ seat }) => seat);
  }

  dueAt(turn: number): number {
    const isPlayable = this.peers.isMember && turn <= this.turnLog.lastTurn;
    return isPlayable ? this.timeSync.playAt(turn) : Number.POSITIVE_INFINITY;
  }

  take(turn: number): Turn | undefined {
    return this.turnLog.take(turn);
  }

  ran(checksum: number): void {
    this.exchange.ran(checksum);
  }

  agreedAt(turn: number): number | undefined {
    return this.exchange.agreedAt(turn);
  }

  request(request: ClientMessage<'pause' | 'resume' | 'speed'>): void {
    const { timeSync, turnLog } = this;
    if (request.kind === 'speed') turnLog.unacked.request(request);
    else if (request.kind === 'resume') this.resume();
    else if (timeSync.pausedBy === undefined && this.detector.accounts[this.self.seat].budgetMs > 0) {
      this.askedPause = Math.max(turnLog.inputs.pause.number, timeSync.resumed) + 1;
      turnLog.unacked.request({ kind: 'pause', number: this.askedPause });
    }
  }

  loaded(turn: number): void {
    this.turnLog.playedThrough(turn);
    this.exchange.begin(turn);
    this.heartbeats.hasCaughtUp = turn === lastTurnOf(this.first.standing);
    this.tellStint();
  }

  sitOut(): void {
    if (!this.exchange.isVoting) return;
    this.exchange.end();
    this.tellStint();
  }

  tick(): number {
    const { exchange, membership } = this;
    const nowMs = this.ports.now();
    // A timer of its own would wake an idle peer for nothing, so sweeps ride on the pulses.
    if (nowMs >= this.sweepAtMs) this.sweep(nowMs);
    membership.tick();
    if (this.hasLeft) return Number.POSITIVE_INFINITY;
    if (exchange.isVoting) exchange.agreed.dropThrough(Math.min(exchange.agreed.last, exchange.ranTurn) - 1);
    const playsAtMs = this.timeSync.playAt(this.heartbeats.reached + 1);
    if (membership.maySeal) this.timeSync.tick(nowMs);
    const deadlineMs = this.heartbeats.tick(nowMs, membership.maySeal);
    const { sealed } = this.turnLog.inputs;
    const wasStarved = this.heartbeats.reached === sealed && playsAtMs <= nowMs;
    const hasAgreed = this.advance();
    const isUnblocked = wasStarved && this.turnLog.inputs.sealed > sealed;
    if (hasAgreed || isUnblocked || this.timeSync.playAt(this.heartbeats.reached + 1) < playsAtMs - 1)
      this.ports.wake();
    return deadlineMs;
  }

  leave(): void {
    if (this.hasLeft) return;
    this.hasLeft = true;
    this.sitOut();
    if (this.membership.maySeal) this.heartbeats.flush(this.leavesFor);
    sendToAll(this.peers.connections, this.membership.farewell(this.leavesFor));
    this.peers.close();
  }

  private sweep(nowMs: number): void {
    const { peers, detector, membership } = this;
    this.sweepAtMs = nowMs + SWEEP_MS;
    peers.dial(this.ports.isAtRelay);
    detector.sweep(nowMs, !membership.maySeal);
    membership.sweep(nowMs);
    const { pausedBy } = this.timeSync;
    if (pausedBy !== undefined && membership.maySeal) {
      const isHere = pausedBy === this.self.seat || peers.others.some(({ seat }) => seat === pausedBy);
      if (!isHere || detector.accounts[pausedBy].budgetMs <= 0) this.resume();
    }
    this.ports.roster();
  }

  private resume(): void {
    this.timeSync.resume(Math.max(this.turnLog.inputs.pause.number, this.askedPause));
    if (this.peers.isMember) sendToAll(this.peers.others, { kind: 'resume', number: this.timeSync.resumed });
  }

  /** Seals and compares all that it can. Returns whether more turns are agreed. */
  private advance(): boolean {
    const { turnLog, self } = this;
    if (!this.peers.isMember || this.hasLeft) return false;
    while (this.membership.maySeal && turnLog.seal())
      this.timeSync.sealed(turnLog.inputs.sealed, this.ports.now());
    let stable = this.heartbeats.reached;
    for (const { player, awaited } of turnLog.inputs.seats) {
      // Whoever has sent its leave had promised nothing, so no decision can rest on how far it got.
      if (!awaited || player === self.seat || turnLog.inputs.streams[player].isLeaving) continue;
      stable = Math.min(stable, this.detector.accounts[player].reached);
    }
    turnLog.stabilise(stable);
    return this.exchange.advance(turnLog.stable);
  }

  private tellStint(): void {
    if (this.peers.isMember) sendToAll(this.peers.others, this.exchange.statement());
    this.ports.roster();
  }

  private judge(turn: number, groups: number[][], tie: boolean): void {
    const verdict = this.desyncs.judge(turn, groups, tie);
    const { stopped } = verdict;
    for (const seat of stopped) this.detector.stop(seat, this.ports.now());
    if (stopped.includes(this.self.seat)) this.leavesFor = 'desync';
    this.ports.verdict(verdict);
  }

  private opened(connection: PeerConnection): void {
    this.timeSync.reconnected(connection.seat);
    this.greet(connection);
  }

  /** Says all that the other end must know, whatever it has missed. */
  private greet(connection: PeerConnection): void {
    const { peers } = this;
    connection.send({ kind: 'view', view: peers.view });
    for (const farewell of peers.farewells) connection.send(farewell);
    if (!peers.isMember || !peers.others.includes(connection)) return;
    for (const bundle of this.turnLog.unacked.bundles) connection.send(bundle);
    this.exchange.reconnected(connection.seat);
    connection.send(this.exchange.statement());
    this.timeSync.greet(connection);
    this.membership.greet(connection);
  }

  private receive(connection: PeerConnection, message: MeshMessage): void {
    checkMessage(message, this.matchStart.setup.players);
    if (message.kind === 'side') this.ports.side(connection.seat, message.bytes);
    else if (message.kind === 'view') {
      if (message.view.number > this.peers.view.number) this.install(message.view);
    } else if (message.kind === 'farewell') {
      this.membership.noteFarewell(connection, message);
      this.timeSync.keepWith(this.peers.others);
    } else if (message.kind === 'call') this.membership.called(connection);
    else if (this.peers.isFellow(connection)) this.receiveFromFellow(connection.seat, message);
    this.advance();
  }

  private receiveFromFellow(from: number, message: MeshMessage): void {
    switch (message.kind) {
      case 'bundle':
        this.turnLog.inputs.add(from, message);
        break;
      case 'stint':
      case 'checksums':
        this.noteReached(from, message.after + message.checksums.length);
        this.exchange.receive(from, message);
        break;
      case 'recall':
        this.exchange.receive(from, message);
        break;
      case 'ready':
      case 'pace':
      case 'resume':
        this.timeSync.receive(from, message);
        break;
      case 'prepare':
      case 'promise':
      case 'accept':
      case 'accepted':
      case 'outbid':
        this.membership.consensus.receive(from, message);
    }
  }

  private receiveHeartbeat(connection: PeerConnection, heartbeat: Heartbeat): void {
    if (!this.peers.isFellow(connection)) return;
    const { seat } = connection;
    this.turnLog.inputs.close(seat, heartbeat.closed);
    this.noteReached(seat, heartbeat.reached);
    this.detector.accounts[seat].busy = heartbeat.busy;
    if (heartbeat.sum !== undefined) this.exchange.mark(seat, heartbeat.reached, heartbeat.sum);
    this.timeSync.observe(connection, heartbeat);
    this.advance();
  }

  private noteReached(seat: number, turn: number): void {
    const account = this.detector.accounts[seat];
    account.reached = Math.max(account.reached, turn);
  }

  private install(view: View): void {
    const { peers, turnLog, exchange, self } = this;
    const isIn = view.members.some(
      ({ seat, incarnation }) => seat === self.seat && incarnation === self.incarnation,
    );
    const enters = isIn && (view === this.first || view.admitted === self.seat);
    const wasMember = peers.isMember;
    if (isIn && !enters) {
      if (!wasMember) throw malformed('a view counts on a peer that it did not let in');
      turnLog.assertLeadsTo(view);
    }
    peers.install(view);
    const { after } = view.standing;
    const origin = this.first.standing.after;
    if (enters) {
      turnLog.enter(view);
      // One check early, since a snapshot may be of the very turn that the view's log starts after.
      exchange.restart(Math.max(origin, after - 1));
    } else if (isIn) turnLog.continueInto(view);
    else exchange.restart(origin);
    this.askedPause = Math.min(this.askedPause, view.standing.pause.number + 1);
    exchange.seat(
      peers.others.map(({ seat }) => seat),
      view.admitted,
    );
    this.timeSync.restart(peers.others);
    this.detector.restart((seat) => enters || seat === view.admitted, after);
    this.membership.restart();
    for (const connection of peers.connections) this.greet(connection);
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
