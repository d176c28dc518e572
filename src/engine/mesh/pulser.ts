import type { DepartureReason } from '../../sim/game.ts';
import { MAX_BEHIND_MS } from '../timeline.ts';
import { HEARTBEAT_MS } from '../wire.ts';
import type { Chronicle } from './chronicle.ts';
import type { Circle } from './circle.ts';
import { sendToAll } from './line.ts';
import type { Tally } from './tally.ts';
import type { Tempo } from './tempo.ts';

/** While a link is being measured, or checks are owed and no turn is being closed. */
const EAGER_MS = 50;
const REPORT_MS = 240;

/** Closes this peer's turns on time, and sends its bundles and pulses. */
export class Pulser {
  /** It has run all that was due since it loaded its state, and so may hold the others up. */
  hasCaughtUp = false;
  private sentAtMs = Number.NEGATIVE_INFINITY;
  private reportedAtMs = Number.NEGATIVE_INFINITY;
  private plannedAtMs = Number.POSITIVE_INFINITY;
  private toldReached = 0;

  constructor(
    private readonly circle: Circle,
    private readonly chronicle: Chronicle,
    private readonly tempo: Tempo,
    private readonly tally: Tally,
  ) {}

  get reached(): number {
    return this.tally.isVoting ? this.tally.ranTurn : this.chronicle.ledger.sealed;
  }

  /** Sends what is due, and returns when to call again. */
  tick(nowMs: number, mayClose: boolean): number {
    const { chronicle, tempo, tally, reached } = this;
    const { sealed } = chronicle.ledger;
    const busy = reached < sealed && tempo.playAt(reached + 1) <= nowMs;
    this.hasCaughtUp = tally.isVoting && (this.hasCaughtUp || !busy);
    const lead = Math.ceil((tempo.delayMs + MAX_BEHIND_MS) / tempo.stepMs);
    const limit =
      mayClose && tempo.isRunning
        ? Math.min(chronicle.lastTurn, (this.hasCaughtUp ? reached : sealed) + lead)
        : 0;
    const through = Math.min(limit, tempo.closableAt(nowMs));
    const closes = through > chronicle.closed;
    if (closes) {
      while (chronicle.closed < through) this.closeNext();
      tempo.closed();
    }
    const isClosing = chronicle.closed < limit;
    const isEager = !isClosing && (reached !== this.toldReached || (mayClose && tempo.isGathering));
    const intervalMs = isEager ? EAGER_MS : HEARTBEAT_MS;
    // Stamped with the time that it was meant to leave, so that a late timer counts as a slow link.
    if (closes || nowMs >= this.sentAtMs + intervalMs)
      this.pulse(nowMs, Math.max(nowMs - EAGER_MS, Math.min(nowMs, this.plannedAtMs)), busy);
    const closeAtMs = isClosing ? tempo.closeAt(chronicle.closed + 1) : Number.POSITIVE_INFINITY;
    this.plannedAtMs = Math.max(nowMs, Math.min(closeAtMs, this.sentAtMs + intervalMs));
    return this.plannedAtMs;
  }

  /** Sends every waiting command, and with the last of them the request to leave. */
  flush(reason: DepartureReason): void {
    const { chronicle } = this;
    const own = chronicle.ledger.streams[this.circle.self.seat];
    while (!own.isLeaving && own.closed < chronicle.lastTurn) this.closeNext(reason);
  }

  private closeNext(leaving?: DepartureReason): void {
    const { ledger, dispatch, closed } = this.chronicle;
    const { self, others } = this.circle;
    const bundle = dispatch.stamp(closed + 1, leaving);
    if (bundle) {
      ledger.add(self.seat, bundle);
      sendToAll(others, bundle);
    } else ledger.close(self.seat, closed + 1);
  }

  private pulse(nowMs: number, atMs: number, busy: boolean): void {
    const { circle, tempo, reached } = this;
    const { closed } = this.chronicle;
    const progress = { closed, reached, sum: this.tally.sum, busy };
    const reports = tempo.isGathering || nowMs >= this.reportedAtMs + REPORT_MS;
    const [serial, leadMs] = tempo.position(closed, atMs);
    for (const line of circle.lines) {
      if (!line.isOpen) continue;
      const report = reports && circle.hears(line, nowMs) ? line.gauge.report(serial, leadMs) : undefined;
      line.sendPulse(progress, atMs, report);
    }
    if (reports) this.reportedAtMs = nowMs;
    this.sentAtMs = nowMs;
    this.toldReached = reached;
  }
}
