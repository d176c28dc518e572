import { isSlowMachine, leadTurns } from '../lockstep/lead.ts';
import type { Outbox } from '../lockstep/outbox.ts';
import type { TurnList } from '../lockstep/turn-list.ts';
import {
  HEARTBEAT_MS,
  MAX_DELAY_MS,
  MAX_FRAME_TURNS,
  type ToPeer,
  type ToRoom,
} from '../protocol/messages.ts';
import type { Connection } from './connection.ts';
import type { Pacer } from './pacer.ts';

/** The room needs only a rough idea of each delay, to start its clock. */
const DELAY_REPORT_STEP = 0.25;

/** Closes turns on time, and sends the room this peer's commands, checksums and heartbeats. */
export class Bundler {
  /** The last turn for which this peer has said that it has no more commands. */
  closed = 0;
  /** The last turn whose checksum has been sent. */
  sentThrough = 0;
  private stampMs = 0;
  private plannedAtMs = 0;
  private reportedDelayMs = 0;

  constructor(
    private readonly connection: Connection<ToRoom, ToPeer>,
    private readonly pacer: Pacer,
    private readonly outbox: Outbox,
    /** Ends at the last turn run. */
    private readonly checksums: TurnList<number>,
    private readonly turnCostMs: () => number,
  ) {}

  /** Returns the time to put in a hello. Each later bundle carries only the time since the one before. */
  restartClock(nowMs: number): number {
    this.stampMs = Math.floor(nowMs);
    this.plannedAtMs = Number.POSITIVE_INFINITY;
    this.reportedDelayMs = 0;
    return this.stampMs;
  }

  enter(turn: number): void {
    this.sentThrough = this.checksums.after;
    this.reportDelay();
    this.connection.send({ kind: 'enter', turn });
  }

  /** Sends what is due, and returns when to call again. Only a peer that is playing sends more than heartbeats. */
  tick(nowMs: number, isPlaying: boolean, mayClose: boolean, isBehind: boolean): number {
    const { pacer } = this;
    const { stepMs } = pacer.timeline;
    const costMs = this.turnCostMs();
    const busy = isBehind || isSlowMachine(costMs, stepMs);
    const isClosing = isPlaying && mayClose && pacer.running && pacer.placed;
    const limit = this.checksums.last + leadTurns(pacer.delayMs, stepMs, costMs);
    const closes = isClosing ? Math.max(0, Math.min(pacer.closableAt(nowMs), limit) - this.closed) : 0;
    const owesLastChecksums =
      isPlaying && !mayClose && this.checksums.length > 0 && this.sentThrough < this.checksums.last;
    if (closes > 0 || owesLastChecksums || nowMs >= this.stampMs + HEARTBEAT_MS) {
      // A bundle that closes turns is stamped with the time at which it was meant to leave. A late timer then
      // counts as a slow link and raises this peer's delay, instead of stalling the others again.
      this.send(closes > 0 ? Math.min(nowMs, this.plannedAtMs) : nowMs, isPlaying, closes, busy);
      if (isPlaying) this.reportDelay();
    }
    const closeAtMs =
      isClosing && this.closed < limit ? pacer.closeAt(this.closed + 1) : Number.POSITIVE_INFINITY;
    this.plannedAtMs = Math.max(nowMs, Math.min(closeAtMs, this.stampMs + HEARTBEAT_MS));
    return this.plannedAtMs;
  }

  /** Says that this peer is at work on its first state, which may keep it from sending anything for a while. */
  announceOpening(nowMs: number): void {
    this.send(nowMs, false, 0, true);
  }

  flush(nowMs: number): void {
    this.send(nowMs, true, 0, false);
  }

  private send(atMs: number, isPlaying: boolean, closes: number, busy: boolean): void {
    for (let more = true; more; ) {
      const elapsedMs = Math.max(0, Math.floor(atMs) - this.stampMs);
      this.stampMs += elapsedMs;
      const commands = isPlaying ? this.outbox.stamp(this.closed + 1) : [];
      const checksums = isPlaying
        ? this.checksums.between(this.sentThrough, this.sentThrough + MAX_FRAME_TURNS)
        : [];
      this.sentThrough += checksums.length;
      more = isPlaying && (this.outbox.hasUnsent || checksums.length === MAX_FRAME_TURNS);
      this.connection.send({
        kind: 'bundle',
        elapsedMs,
        busy,
        commands,
        closes: more ? 0 : closes,
        checksums,
      });
    }
    this.closed += closes;
  }

  private reportDelay(): void {
    const ms = Math.min(MAX_DELAY_MS, Math.ceil(this.pacer.delayMs));
    if (Math.abs(ms - this.reportedDelayMs) <= this.reportedDelayMs * DELAY_REPORT_STEP) return;
    this.reportedDelayMs = ms;
    this.connection.send({ kind: 'delay', ms });
  }
}
