import type { DepartureReason } from '../../sim/game.ts';
import { isSlowMachine, leadTurns } from '../lockstep/lead.ts';
import { HEARTBEAT_MS } from '../protocol/messages.ts';
import type { ChecksumExchange } from './checksum-exchange.ts';
import { sendToAll } from './connections/peer-connection.ts';
import type { PeerSet } from './connections/peer-set.ts';
import type { TurnLog } from './log/turn-log.ts';
import type { TimeSync } from './time-sync.ts';

/**
 * The heartbeat interval while links are being measured, or while there is progress to tell but no turn to
 * close.
 */
const EAGER_MS = 50;
const REPORT_MS = 240;

/**
 * Closes this peer's turns when `TimeSync` says so, and tells the others: with a bundle if the turn has
 * commands, and always with a heartbeat. Heartbeats also go out while no turn is closed, to show that the peer
 * is alive.
 */
export class HeartbeatSender {
  /**
   * This peer has run every due turn since it loaded its state. From then on it closes turns only a little
   * ahead of those that it has run, so the match slows down if this machine cannot keep up.
   */
  hasCaughtUp = false;
  private sentAtMs = Number.NEGATIVE_INFINITY;
  private reportedAtMs = Number.NEGATIVE_INFINITY;
  private plannedAtMs = Number.POSITIVE_INFINITY;
  private sentReached = 0;

  constructor(
    private readonly peers: PeerSet,
    private readonly turnLog: TurnLog,
    private readonly timeSync: TimeSync,
    private readonly exchange: ChecksumExchange,
    previous: HeartbeatSender | undefined,
  ) {
    if (!previous) return;
    this.hasCaughtUp = previous.hasCaughtUp;
    this.sentAtMs = previous.sentAtMs;
    this.reportedAtMs = previous.reportedAtMs;
    this.plannedAtMs = previous.plannedAtMs;
    this.sentReached = previous.sentReached;
  }

  /** The last turn that this peer has run or, while it has no state, sealed. */
  get reached(): number {
    return this.exchange.isVoting ? this.exchange.ranTurn : this.turnLog.inputs.sealed;
  }

  /** Sends what is due, and returns when to call again. */
  tick(nowMs: number, mayClose: boolean, turnCostMs: number): number {
    const { turnLog, timeSync, exchange, reached } = this;
    const { sealed } = turnLog.inputs;
    const isBehind = reached < sealed && timeSync.playAt(reached + 1) <= nowMs;
    const busy = isBehind || isSlowMachine(turnCostMs, timeSync.stepMs);
    timeSync.slowSeats.note(this.peers.self.seat, busy, nowMs);
    this.hasCaughtUp = exchange.isVoting && (this.hasCaughtUp || !isBehind);
    const lead = leadTurns(timeSync.delayMs, timeSync.stepMs, turnCostMs);
    const limit =
      mayClose && timeSync.isRunning
        ? Math.min(turnLog.lastTurn, (this.hasCaughtUp ? reached : sealed) + lead)
        : 0;
    const through = Math.min(limit, timeSync.closableAt(nowMs));
    const closes = through > turnLog.closed;
    if (closes) {
      while (turnLog.closed < through) this.closeNext();
      timeSync.closed();
    }
    const isClosing = turnLog.closed < limit;
    const isEager = !isClosing && (reached !== this.sentReached || (mayClose && timeSync.isStarting));
    const intervalMs = isEager ? EAGER_MS : HEARTBEAT_MS;
    // A heartbeat is stamped with the time that it was meant to leave. A late timer then looks like a slow
    // link, and the input delay grows to cover it.
    if (closes || nowMs >= this.sentAtMs + intervalMs)
      this.heartbeat(nowMs, Math.max(nowMs - EAGER_MS, Math.min(nowMs, this.plannedAtMs)), busy);
    const closeAtMs = isClosing ? timeSync.closeAt(turnLog.closed + 1) : Number.POSITIVE_INFINITY;
    this.plannedAtMs = Math.max(nowMs, Math.min(closeAtMs, this.sentAtMs + intervalMs));
    return this.plannedAtMs;
  }

  /** Sends every waiting command, and with the last of them the request to leave. */
  flush(reason: DepartureReason): void {
    const { turnLog } = this;
    const { seat } = this.peers.self;
    while (!turnLog.inputs.isLeaving(seat) && turnLog.closed < turnLog.lastTurn) this.closeNext(reason);
  }

  private closeNext(leaving?: DepartureReason): void {
    const { inputs, unacked, closed } = this.turnLog;
    const { self, others } = this.peers;
    const bundle = unacked.stamp(closed + 1, leaving);
    if (bundle) {
      inputs.add(self.seat, bundle);
      sendToAll(others, bundle);
    } else inputs.close(self.seat, closed + 1);
  }

  private heartbeat(nowMs: number, atMs: number, busy: boolean): void {
    const { peers, timeSync, reached } = this;
    const { closed } = this.turnLog;
    const progress = { closed, reached, sum: this.exchange.sum, busy };
    const reports = timeSync.isStarting || nowMs >= this.reportedAtMs + REPORT_MS;
    const [serial, leadMs] = timeSync.position(closed, atMs);
    for (const connection of peers.connections) {
      if (!connection.isOpen) continue;
      const report =
        reports && peers.hears(connection, nowMs) ? connection.estimator.report(serial, leadMs) : undefined;
      connection.sendHeartbeat(progress, atMs, report);
    }
    if (reports) this.reportedAtMs = nowMs;
    this.sentAtMs = nowMs;
    this.sentReached = reached;
  }
}
