import { LockstepError } from '../../../sim/errors.ts';
import type { DepartureReason } from '../../../sim/game.ts';
import { type PeerConnection, sendToAll } from '../connections/peer-connection.ts';
import type { PeerSet } from '../connections/peer-set.ts';
import type { TurnLog } from '../log/turn-log.ts';
import type { PeerMessage, View } from '../messages.ts';
import { MembershipConsensus } from './consensus.ts';
import type { FailureDetector } from './failure-detector.ts';

/** How long a peer goes without a decision that it needs, on top of the timeout, before it gives up. */
const PATIENCE_MS = 10_000;
/** Every decision stops the match for a moment, so one outsider may ask for one only this often. */
const APPLY_MS = 1000;
/** On top of the round trips. */
const ROUND_MS = 400;

export interface MembershipPorts {
  now(): number;
  hasState(): boolean;
  decided(view: View): void;
}

/** Knows when a decision is needed: a member asks for one to drop another, and an outsider to be let in. */
export class Membership {
  consensus: MembershipConsensus;
  private outsideSinceMs: number | undefined;
  private applyAtMs = 0;
  private hasAsked = false;
  private orphanedAtMs: number | undefined;
  private readonly mayCallAtMs = new Map<number, number>();

  constructor(
    private readonly peers: PeerSet,
    private readonly turnLog: TurnLog,
    private readonly detector: FailureDetector,
    private readonly timeoutMs: number,
    private readonly ports: MembershipPorts,
  ) {
    this.consensus = this.convene();
  }

  get maySeal(): boolean {
    return this.peers.isMember && !this.consensus.isFrozen;
  }

  /** Outside the view, or in it with too few others in reach. */
  get isCutOff(): boolean {
    return !this.peers.isMember || (this.consensus.calledAtMs !== undefined && !this.consensus.hasQuorum);
  }

  /** For a new view. */
  restart(): void {
    this.consensus = this.convene();
    this.hasAsked = false;
    this.orphanedAtMs = undefined;
    this.outsideSinceMs = this.peers.isMember ? undefined : (this.outsideSinceMs ?? this.ports.now());
  }

  greet(connection: PeerConnection): void {
    if (this.consensus.calledAtMs !== undefined) connection.send({ kind: 'call' });
    this.consensus.repeat(connection.seat);
  }

  called(connection: PeerConnection): void {
    const { peers } = this;
    const nowMs = this.ports.now();
    if (!peers.isMember || connection.viewNumber !== peers.view.number) return;
    if (!peers.includes(connection)) {
      const isBarred = peers.view.gone.some(
        ({ seat, reason }) => seat === connection.seat && reason === 'desync',
      );
      if (isBarred || nowMs < (this.mayCallAtMs.get(connection.seat) ?? nowMs)) return;
      this.mayCallAtMs.set(connection.seat, nowMs + APPLY_MS / 2);
    }
    this.consensus.call();
  }

  /** A farewell is passed on, since the leaver may not have reached everyone. */
  noteFarewell(connection: PeerConnection, farewell: PeerMessage<'farewell'>): void {
    const { peers } = this;
    const isOwn = farewell.seat === connection.seat && farewell.incarnation === connection.incarnation;
    if (!isOwn && !peers.includes(farewell)) return;
    if (peers.noteFarewell(farewell) && peers.includes(farewell))
      sendToAll(
        peers.connections.filter((each) => each !== connection),
        farewell,
      );
  }

  farewell(reason: DepartureReason): PeerMessage<'farewell'> {
    const { promised, accepted } = this.consensus;
    return {
      kind: 'farewell',
      ...this.peers.self,
      reason,
      number: this.peers.view.number,
      promised,
      accepted,
    };
  }

  tick(): void {
    if (this.peers.isMember) this.consensus.tick();
  }

  /** Throws once this peer has waited too long. */
  sweep(nowMs: number): void {
    const { peers, consensus } = this;
    const waitedMs = nowMs - (this.outsideSinceMs ?? consensus.calledAtMs ?? nowMs);
    if (waitedMs > this.timeoutMs + PATIENCE_MS + 4 * this.roundMs()) throw this.failure(nowMs, waitedMs);
    if (!peers.isMember) this.apply(nowMs);
    else if (!this.hasAsked && (this.isOrphaned(nowMs) || this.detector.suspicions(nowMs).length > 0)) {
      this.hasAsked = true;
      consensus.call();
      sendToAll(peers.others, { kind: 'call' });
    }
  }

  private apply(nowMs: number): void {
    const { peers } = this;
    if (peers.others.length === 0)
      throw new LockstepError('ended', 'every player left before this one was let in');
    if (nowMs < this.applyAtMs || !peers.others.every((connection) => peers.isInTouch(connection, nowMs)))
      return;
    this.applyAtMs = nowMs + APPLY_MS;
    sendToAll(peers.others, { kind: 'call' });
  }

  /** A member has left, and its last bundle is not here and is not coming. */
  private isOrphaned(nowMs: number): boolean {
    const { streams } = this.turnLog.inputs;
    if (this.peers.farewells.every(({ seat }) => streams[seat].isLeaving)) this.orphanedAtMs = undefined;
    else this.orphanedAtMs ??= nowMs;
    return nowMs > (this.orphanedAtMs ?? nowMs) + this.roundMs();
  }

  private failure(nowMs: number, waitedMs: number): LockstepError {
    const { peers } = this;
    const missing = peers.others
      .filter((connection) => !peers.isInTouch(connection, nowMs))
      .map(({ seat }) => seat);
    const seconds = Math.round(waitedMs / 1000);
    const what = peers.isMember
      ? `too few players are in reach to go on, after ${seconds} s`
      : `the match did not let this peer in within ${seconds} s`;
    const cause =
      missing.length > 0
        ? `: no contact with ${missing.length > 1 ? 'players' : 'player'} ${missing.join(', ')}`
        : '';
    return new LockstepError('no-quorum', what + cause);
  }

  private roundMs(): number {
    return ROUND_MS + 3 * this.peers.rttMs;
  }

  private convene(): MembershipConsensus {
    const { peers, detector, ports } = this;
    return new MembershipConsensus(peers.view, peers.self.seat, this.timeoutMs, {
      now: ports.now,
      decided: ports.decided,
      send: (to, message) => peers.connectionTo(to)?.send(message),
      isLive(seat) {
        const connection = peers.connectionTo(seat);
        return !connection || detector.isLive(connection);
      },
      farewells: () => peers.farewells,
      roundMs: () => this.roundMs(),
      testimony: () => ({
        standing: this.turnLog.standing,
        hasState: ports.hasState(),
        suspicions: detector.suspicions(ports.now()),
        welcomes: peers.welcomes(ports.now()),
      }),
    });
  }
}
