import type { DepartureReason } from '../../sim/game.ts';
import { MAX_BEHIND_MS } from '../lockstep/timeline.ts';
import { HEARTBEAT_MS } from '../protocol/messages.ts';
import type { ChecksumExchange } from './checksum-exchange.ts';
import { sendToAll } from './connections/peer-connection.ts';
import type { PeerSet } from './connections/peer-set.ts';
import type { TurnLog } from './log/turn-log.ts';
import type { TimeSync } from './time-sync.ts';

/** While a link is being measured, or checks are owed and no turn is being closed. */
const EAGER_MS = 50;
const REPORT_MS = 240;

/** Closes this peer's turns on time, and sends its bundles and pulses. */
export class HeartbeatSender {
  /** It has run all that was due since it loaded its state, and so may hold the others up. */
  hasCaughtUp = false;
  private sentAtMs = Number.NEGATIVE_INFINITY;
  private reportedAtMs = Number.NEGATIVE_INFINITY;
  private plannedAtMs = Number.POSITIVE_INFINITY;
  private toldReached = 0;

  constructor(
    private readonly peers: PeerSet,
    private readonly turnLog: TurnLog,
    private readonly timeSync: TimeSync,
    private readonly exchange: ChecksumExchange,
  ) {}

  get reached(): number {
    return this.exchange.isVoting ? this.exchange.ranTurn : this.turnLog.inputs.sealed;
  }

  /** Sends what is due, and returns when to call again. */
  tick(nowMs: number, mayClose: boolean): number {
    const { turnLog, timeSync, exchange, reached } = this;
    const { sealed } = turnLog.inputs;
    const busy = reached < sealed && timeSync.playAt(reached + 1) <= nowMs;
    this.hasCaughtUp = exchange.isVoting && (this.hasCaughtUp || !busy);
    const lead = Math.ceil((timeSync.delayMs + MAX_BEHIND_MS) / timeSync.stepMs);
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
    const isEager = !isClosing && (reached !== this.toldReached || (mayClose && timeSync.isGathering));
    const intervalMs = isEager ? EAGER_MS : HEARTBEAT_MS;
    // Stamped with the time that it was meant to leave, so that a late timer counts as a slow link.
    if (closes || nowMs >= this.sentAtMs + intervalMs)
      this.heartbeat(nowMs, Math.max(nowMs - EAGER_MS, Math.min(nowMs, this.plannedAtMs)), busy);
    const closeAtMs = isClosing ? timeSync.closeAt(turnLog.closed + 1) : Number.POSITIVE_INFINITY;
    this.plannedAtMs = Math.max(nowMs, Math.min(closeAtMs, this.sentAtMs + intervalMs));
    return this.plannedAtMs;
  }

  /** Sends every waiting command, and with the last of them the request to leave. */
  flush(reason: DepartureReason): void {
    const { turnLog } = this;
    const own = turnLog.inputs.streams[this.peers.self.seat];
    while (!own.isLeaving && own.closed < turnLog.lastTurn) this.closeNext(reason);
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
    const reports = timeSync.isGathering || nowMs >= this.reportedAtMs + REPORT_MS;
    const [serial, leadMs] = timeSync.position(closed, atMs);
    for (const connection of peers.connections) {
      if (!connection.isOpen) continue;
      const report =
        reports && peers.hears(connection, nowMs) ? connection.estimator.report(serial, leadMs) : undefined;
      connection.sendHeartbeat(progress, atMs, report);
    }
    if (reports) this.reportedAtMs = nowMs;
    this.sentAtMs = nowMs;
    this.toldReached = reached;
  }
}
