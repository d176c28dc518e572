import type { DepartureReason } from '../../../sim/game.ts';
import { NOTICE_MS } from '../../lockstep/stall-budget.ts';
import type { StallCause } from '../../lockstep/turn-source.ts';
import { MAX_DELAY_MS } from '../../protocol/messages.ts';
import type { MatchSettings } from '../../protocol/settings.ts';
import type { ChecksumExchange } from '../checksum-exchange.ts';
import type { PeerConnection } from '../connections/peer-connection.ts';
import type { PeerSet } from '../connections/peer-set.ts';
import type { InputQueues } from '../log/input-queues.ts';
import { MAX_TAIL_TURNS, type Suspicion } from '../messages.ts';
import type { TimeSync } from '../time-sync.ts';

/** A mesh cannot skip a player whose budget is spent, so it drops one that holds up a turn this long. */
const SPENT_HOLD_MS = 1000;
/** A member may be this far behind in running turns, or in giving checks, on top of the timeout. */
const MAX_LAG_MS = 60_000;
/** A peer that a verdict stopped has this long to swap evidence and go by itself. */
const STOPPED_MS = 10_000;
/** Sweeps this far apart mean that this program was frozen, which says nothing about the others. */
const MAX_SWEEP_GAP_MS = 500;

class Account {
  /** The last turn that it has run or, without a state, sealed. */
  reached = 0;
  busy = false;
  silentMs = 0;
  holdingMs = 0;
  holdingTurn = 0;
  stoppedAtMs = Number.POSITIVE_INFINITY;

  constructor(public budgetMs: number) {}
}

/** Keeps each member's account: who holds turns up, what that costs them, and who has to go. */
export class FailureDetector {
  readonly accounts: readonly Account[];
  stalls: readonly StallCause[] = [];
  private sweptAtMs: number;
  /** How long nothing has been sealed, although no member is late. */
  private idleMs = 0;
  private idleTurn = 0;

  constructor(
    private readonly peers: PeerSet,
    private readonly timeSync: TimeSync,
    private readonly exchange: ChecksumExchange,
    private readonly inputs: () => InputQueues,
    private readonly settings: MatchSettings,
    nowMs: number,
  ) {
    this.accounts = Array.from(
      { length: peers.connections.length + 1 },
      () => new Account(settings.budgetMs),
    );
    this.sweptAtMs = nowMs;
  }

  /** For a new view. Those that are `fresh` start with a clean record, but keep their budget. */
  restart(isFresh: (seat: number) => boolean, reached: number): void {
    this.idleMs = 0;
    for (const [seat, account] of this.accounts.entries()) {
      account.holdingMs = 0;
      if (isFresh(seat)) Object.assign(account, new Account(account.budgetMs), { reached });
    }
  }

  stop(seat: number, nowMs: number): void {
    this.accounts[seat].stoppedAtMs = nowMs;
  }

  /** Bills the time since the last sweep. While the members are deciding, nobody is late. */
  sweep(nowMs: number, isFrozen: boolean): void {
    const { timeSync, accounts } = this;
    const inputs = this.inputs();
    const sinceMs = this.sweptAtMs;
    const spentMs = Math.min(nowMs - sinceMs, MAX_SWEEP_GAP_MS);
    this.sweptAtMs = nowMs;
    const { pausedBy } = timeSync;
    if (pausedBy !== undefined) accounts[pausedBy].budgetMs -= spentMs;
    const overdueMs = timeSync.isRunning ? nowMs - timeSync.playAt(inputs.sealed + 1) : 0;
    const isIdle = inputs.sealed === this.idleTurn && overdueMs <= 0 && pausedBy === undefined;
    this.idleMs = isIdle && !isFrozen && !inputs.hasEnded ? this.idleMs + spentMs : 0;
    this.idleTurn = inputs.sealed;
    const stalls: StallCause[] = [];
    for (const connection of this.peers.others) {
      const { seat: player } = connection;
      const account = accounts[player];
      // A message may follow a sweep within one tick of the clock.
      account.silentMs = connection.heardAtMs >= sinceMs ? 0 : account.silentMs + spentMs;
      if (account.holdingTurn !== inputs.sealed) account.holdingMs = 0;
      account.holdingTurn = inputs.sealed;
      const isLate = overdueMs > 0 && inputs.isLate(player);
      if (isLate && !isFrozen) {
        account.holdingMs += Math.min(spentMs, overdueMs);
        account.budgetMs -= Math.min(spentMs, overdueMs);
      }
      if (isLate ? overdueMs > NOTICE_MS : this.idleMs > NOTICE_MS && timeSync.isAwaited(player))
        stalls.push({
          player,
          cause: account.busy && this.peers.hears(connection, nowMs) ? 'cpu' : 'network',
        });
    }
    this.stalls = stalls;
  }

  /** The members that this peer cannot go on with. */
  suspicions(nowMs: number): Suspicion[] {
    return this.peers.others.flatMap((connection) => {
      const reason = this.suspicionOf(connection, nowMs);
      return reason ? [{ seat: connection.seat, reason }] : [];
    });
  }

  /** Whether it can take part in a decision, as even a member that holds up turns may. */
  isLive(connection: PeerConnection): boolean {
    const isReplaced = connection.incarnation !== undefined && !this.peers.includes(connection);
    return !isReplaced && !this.isSilent(connection) && !connection.isBanned;
  }

  /** Until its first link opens, a member is taken to be there. */
  isConnected(connection: PeerConnection, nowMs: number): boolean {
    if (!this.peers.others.includes(connection))
      return connection.isOpen && this.peers.hears(connection, nowMs);
    return (connection.isOpen || connection.incarnation === undefined) && !this.isSilent(connection);
  }

  private isSilent({ seat, heardAtMs }: PeerConnection): boolean {
    return this.accounts[seat].silentMs > this.settings.timeoutMs && heardAtMs < this.sweptAtMs;
  }

  private suspicionOf(connection: PeerConnection, nowMs: number): DepartureReason | undefined {
    const { timeSync, exchange } = this;
    const { seat } = connection;
    const { timeoutMs } = this.settings;
    const { holdingMs, budgetMs, reached, stoppedAtMs } = this.accounts[seat];
    if (connection.isBanned) return 'misbehaved';
    if (nowMs > stoppedAtMs + STOPPED_MS) return 'desync';
    // Silence is given a head start, so that a peer that is merely stalled by a third is not the one blamed.
    const maxHoldMs = budgetMs > 0 ? timeoutMs + NOTICE_MS : Math.min(timeoutMs, SPENT_HOLD_MS);
    const maxLag = Math.min(MAX_TAIL_TURNS / 2, (timeoutMs + MAX_LAG_MS) / timeSync.stepMs);
    const lag =
      this.inputs().sealed - (exchange.awaits(seat) ? Math.min(reached, exchange.agreed.last) : reached);
    const maxIdleMs = 2 * timeoutMs + MAX_DELAY_MS + timeSync.stepMs;
    const neverStarts = timeSync.isAwaited(seat)
      ? this.idleMs > maxIdleMs
      : seat === timeSync.keeperSeat && this.idleMs > 2 * maxIdleMs;
    return !this.isLive(connection) || holdingMs > maxHoldMs || lag > maxLag || neverStarts
      ? 'timeout'
      : undefined;
  }
}
