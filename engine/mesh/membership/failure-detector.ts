import type { DepartureReason } from '../../../sim/game.ts';
import { NOTICE_MS, type StallBudget } from '../../lockstep/stall-budget.ts';
import type { StallCause } from '../../lockstep/turn-source.ts';
import { MAX_DELAY_MS } from '../../protocol/messages.ts';
import type { Settings } from '../../protocol/settings.ts';
import { FreezeDetector } from '../../time/freeze-detector.ts';
import type { ChecksumExchange } from '../checksum-exchange.ts';
import type { PeerConnection } from '../connections/peer-connection.ts';
import type { PeerSet } from '../connections/peer-set.ts';
import type { InputQueues } from '../log/input-queues.ts';
import { MAX_TAIL_TURNS, type Suspicion } from '../messages.ts';
import type { TimeSync } from '../time-sync.ts';

/** A mesh cannot skip a player whose budget is spent, so it drops one that holds up a turn this long. */
const SPENT_HOLD_MS = 1000;
/** A member may be this far behind in running turns, or in giving checksums, on top of the timeout. */
const MAX_LAG_MS = 60_000;
/** A member that must stop after a desync has this long to exchange state dumps and leave by itself. */
const STOPPED_MS = 10_000;
/** A member that was outvoted may play on for this long before it reaches the same verdict. */
const OUTVOTED_MS = 10_000;
/** A longer gap between sweeps means that this program was frozen, which says nothing about the others. */
const MAX_SWEEP_GAP_MS = 500;

/** What this peer has seen of another member since that member's admission. */
class MemberHealth {
  silentMs = 0;
  stoppedAtMs = Number.POSITIVE_INFINITY;

  /** `reached`: the last turn that the member has run or, without a state, sealed. */
  constructor(public reached: number) {}
}

export interface FailureDetectorContext {
  readonly peers: PeerSet;
  readonly inputs: InputQueues;
  readonly timeSync: TimeSync;
  readonly exchange: ChecksumExchange;
  readonly settings: Settings;
  readonly budget: StallBudget;
}

/**
 * Watches the other members during one epoch, and suspects those that are silent, hold up a turn for too
 * long, lag far behind or send bad bytes. It also bills stalls and pauses to the players' budgets.
 * A suspicion drops nobody by itself: `Membership` puts it to the other members.
 */
export class FailureDetector {
  readonly budget: StallBudget;
  stalls: readonly StallCause[] = [];
  private readonly health: readonly MemberHealth[];
  private readonly freezes: FreezeDetector;
  /** How long no turn has been sealed although none is overdue, as when an epoch never gets a schedule. */
  private idleMs = 0;
  private sealedAtSweep = -1;

  /** What is known of a member carries over unless either end is newly admitted. */
  constructor(
    private readonly context: FailureDetectorContext,
    nowMs: number,
    isAdmitted: boolean,
    previous: FailureDetector | undefined,
  ) {
    const { log, admitted } = context.peers.epoch;
    this.budget = context.budget;
    this.freezes = previous?.freezes ?? new FreezeDetector(MAX_SWEEP_GAP_MS, nowMs);
    this.health = log.seats.map((_, seat) =>
      previous && !isAdmitted && seat !== admitted ? previous.health[seat] : new MemberHealth(log.after),
    );
    this.clearHolding();
  }

  reachedBy(seat: number): number {
    return this.health[seat].reached;
  }

  noteProgress(seat: number, reached: number): void {
    const health = this.health[seat];
    health.reached = Math.max(health.reached, reached);
  }

  /** A desync verdict has stopped this member for good. */
  noteStopped(seat: number, nowMs: number): void {
    this.health[seat].stoppedAtMs = nowMs;
  }

  /**
   * Accounts for the time since the last sweep, and returns how much of it this program was running.
   * While this peer may not seal, as during a change of members, a stall is nobody's fault.
   */
  sweep(nowMs: number, maySeal: boolean): number {
    const { peers, inputs, timeSync } = this.context;
    const sinceMs = this.freezes.tickedAtMs;
    const elapsedMs = this.freezes.tick(nowMs);
    const { pausedBy } = timeSync;
    const overdueMs = timeSync.isRunning ? nowMs - timeSync.playAt(inputs.sealed + 1) : 0;
    const hasSealed = inputs.sealed !== this.sealedAtSweep;
    this.sealedAtSweep = inputs.sealed;
    if (hasSealed) this.clearHolding();
    this.budget.bill({
      elapsedMs,
      overdueMs: maySeal ? overdueMs : 0,
      pausedBy,
      isHolding: (seat) => inputs.isLate(seat) && peers.isOtherMember(seat),
    });
    const isIdle = maySeal && !hasSealed && overdueMs <= 0 && pausedBy === undefined && !inputs.hasEnded;
    this.idleMs = isIdle ? this.idleMs + elapsedMs : 0;
    const stalls: StallCause[] = [];
    for (const connection of peers.others) {
      const { seat: player } = connection;
      const health = this.health[player];
      // Equal times count as heard, since a message may arrive just after a sweep and before the clock moves.
      health.silentMs = connection.heardAtMs >= sinceMs ? 0 : health.silentMs + elapsedMs;
      const isLate = overdueMs > 0 && inputs.isLate(player);
      if (isLate ? overdueMs > NOTICE_MS : this.idleMs > NOTICE_MS && timeSync.isAwaited(player))
        stalls.push({
          player,
          cause: timeSync.slowSeats.has(player, nowMs) && peers.hears(connection, nowMs) ? 'cpu' : 'network',
        });
    }
    this.stalls = stalls;
    return elapsedMs;
  }

  /** The members that this peer wants dropped. */
  suspicions(nowMs: number): Suspicion[] {
    const suspicions: Suspicion[] = [];
    for (const connection of this.context.peers.others) {
      const reason = this.suspicionOf(connection, nowMs);
      if (reason) suspicions.push({ seat: connection.seat, reason });
    }
    return suspicions;
  }

  /** Whether a member can vote on the next epoch. One that is suspected only of being slow still can. */
  isLive(connection: PeerConnection): boolean {
    return !this.context.peers.hasRestarted(connection) && !this.isSilent(connection) && !connection.isBanned;
  }

  /** For the roster. A member whose first link has not opened yet counts as connected until it times out. */
  isConnected(connection: PeerConnection, nowMs: number): boolean {
    const { peers } = this.context;
    if (!peers.others.includes(connection)) return connection.isOpen && peers.hears(connection, nowMs);
    return (connection.isOpen || connection.incarnation === undefined) && !this.isSilent(connection);
  }

  private clearHolding(): void {
    for (const seat of this.health.keys()) this.budget.clearHolding(seat);
  }

  private isSilent({ seat, heardAtMs }: PeerConnection): boolean {
    return (
      this.health[seat].silentMs > this.context.settings.timeoutMs && heardAtMs < this.freezes.tickedAtMs
    );
  }

  private suspicionOf(connection: PeerConnection, nowMs: number): DepartureReason | undefined {
    const { seat } = connection;
    if (connection.isBanned) return 'misbehaved';
    if (nowMs > this.health[seat].stoppedAtMs + STOPPED_MS) return 'desync';
    if (!this.isLive(connection)) return 'timeout';
    // A member may be slow only because it lacks a bundle or the schedule from one that has failed, and deciding
    // to drop that one can take several timeouts. So slowness counts only while all the others are live.
    if (!this.context.peers.others.every((other) => this.isLive(other))) return undefined;
    const isTooSlow = this.holdsTooLong(seat) || this.lagsTooFar(seat) || this.neverStarts(seat);
    return isTooSlow || this.keepsOutvotedState(seat) ? 'timeout' : undefined;
  }

  private holdsTooLong(seat: number): boolean {
    const { timeoutMs } = this.context.settings;
    // A member may be late only because it is itself waiting for a silent third one. The limit is therefore a
    // little longer than the timeout for silence, so that the silent member is suspected first.
    const maxMs = this.budget.isSpent(seat) ? Math.min(timeoutMs, SPENT_HOLD_MS) : timeoutMs + NOTICE_MS;
    return this.budget.holdingMs[seat] > maxMs;
  }

  private lagsTooFar(seat: number): boolean {
    const { inputs, timeSync, exchange, settings } = this.context;
    const { reached } = this.health[seat];
    const lag = inputs.sealed - (exchange.awaits(seat) ? Math.min(reached, exchange.agreed.last) : reached);
    return lag > Math.min(MAX_TAIL_TURNS / 2, (settings.timeoutMs + MAX_LAG_MS) / timeSync.stepMs);
  }

  /**
   * Two members can each believe the other outvoted, if a third was dropped after only one of them had its vote.
   * They would never compare checksums again. Once either is dropped, it comes back with the other's state.
   */
  private keepsOutvotedState(seat: number): boolean {
    const { exchange, timeSync } = this.context;
    const { reached } = this.health[seat];
    return (reached - (exchange.outvotedAt(seat) ?? reached)) * timeSync.stepMs > OUTVOTED_MS;
  }

  /** The member never says `ready`, or it is the leader and never announces a schedule. */
  private neverStarts(seat: number): boolean {
    const { timeSync, settings } = this.context;
    const maxIdleMs = 2 * settings.timeoutMs + MAX_DELAY_MS + timeSync.stepMs;
    return timeSync.isAwaited(seat)
      ? this.idleMs > maxIdleMs
      : seat === timeSync.leaderSeat && this.idleMs > 2 * maxIdleMs;
  }
}
