import { isRepairedTie } from '../../lockstep/desync-verdict.ts';
import type { TurnSource } from '../../lockstep/turn-source.ts';
import type { Playhead } from '../../playback/playhead.ts';
import type { SnapshotHistory, StateDump } from '../../playback/snapshot-history.ts';
import type { DisputeNotes } from '../../protocol/dispute-notes.ts';
import { MAX_SNAPSHOT_BYTES, REFEREE, type Verdict } from '../../protocol/messages.ts';
import type { PayloadSource, Transfers } from '../../protocol/transfers.ts';
import { type DesyncReport, writeReport } from './desync-report.ts';
import { LoneComparison, type LoneDispute } from './lone-comparison.ts';
import type { Donation } from './recovery.ts';

/** How long a report waits for the other side to start sending its state, or to fetch this side's. */
const EVIDENCE_MS = 6000;
const MAX_OPEN = 4;

/** For a peer that noticed by itself that it differs, so that nobody else knows of the dispute. */
export type Alone = Pick<LoneDispute, 'agreed' | 'waitMs'>;

interface Dispute {
  readonly verdict: Verdict;
  /** This peer's id in the verdict. A spectator who reconnects may be given another. */
  readonly self: number;
  readonly repairedFrom: readonly number[] | undefined;
  readonly ours: StateDump | undefined;
  readonly other: number;
  /**
   * The peers that will fetch this peer's state for their reports. This peer reports only after they have,
   * since it may stop then.
   */
  readonly askers: Set<number>;
  readonly untilMs: number;
  /** This peer had restored a snapshot. */
  readonly restored: boolean;
  lone?: LoneComparison;
  cancelFetch?: () => void;
  theirs?: Uint8Array;
}

/** After a verdict, swaps the disputed states with the other side and writes the report. */
export class DesyncDiagnosis {
  private open: Dispute[] = [];

  constructor(
    private readonly source: Pick<TurnSource, 'self' | 'members' | 'peek'>,
    private readonly history: SnapshotHistory,
    private readonly transfers: Transfers,
    private readonly ports: {
      now(): number;
      playhead(): Playhead;
      readonly notes: DisputeNotes;
      hasRestored(): boolean;
      report(report: DesyncReport, verdict: Verdict, self: number, donation?: Donation): void;
    },
  ) {}

  get isIdle(): boolean {
    return this.open.length === 0;
  }

  begin(verdict: Verdict, alone?: Alone): void {
    if (this.open.length === MAX_OPEN) this.conclude(this.open[0]);
    const { self } = this.source;
    const believed = verdict.groups[0] ?? [];
    const rest = verdict.groups.slice(1).flat();
    const [ourSide, otherSide] = rest.includes(self) ? [rest, believed] : [believed, rest];
    const speaker = (side: readonly number[]): number =>
      side.includes(REFEREE) ? REFEREE : Math.min(...side);
    const ours = ourSide.includes(self) ? this.history.dumpAt(verdict.turn) : undefined;
    const isAsked = ours && !alone && speaker(ourSide) === self;
    const connected = otherSide.filter((id) => !this.isGone(id));
    const dispute: Dispute = {
      verdict,
      self,
      repairedFrom: !alone && isRepairedTie(verdict) ? believed : undefined,
      ours,
      other: speaker(alone && connected.length > 0 ? connected : otherSide),
      restored: this.ports.hasRestored(),
      askers: new Set(isAsked ? otherSide.filter((id) => id !== REFEREE) : []),
      untilMs: this.ports.now() + EVIDENCE_MS,
    };
    this.open.push(dispute);
    const { turn } = verdict;
    if (ours && alone) {
      const { source, transfers } = this;
      dispute.lone = new LoneComparison(
        { ...alone, turn, ours, donor: this.isGone(dispute.other) ? undefined : dispute.other },
        { playhead: this.ports.playhead(), source, transfers },
      );
      return;
    }
    if (ours && dispute.restored) this.ports.notes.tell({ turn, restored: true, engine: '' });
    if (!ours || this.isGone(dispute.other)) return;
    dispute.cancelFetch = this.transfers.fetch({
      from: dispute.other,
      topic: 'evidence',
      turn,
      maxBytes: MAX_SNAPSHOT_BYTES,
      waitMs: EVIDENCE_MS,
      done(theirs) {
        dispute.cancelFetch = undefined;
        dispute.theirs = theirs;
      },
    });
  }

  /** The other side's request may arrive before the verdict does, and is then told to ask again. */
  serve(turn: number): PayloadSource {
    return () =>
      this.open.find(({ verdict }) => verdict.turn === turn)?.ours?.snapshot ??
      (this.history.checksums.at(turn) === undefined ? undefined : 'later');
  }

  served(to: number, turn: number): void {
    this.open.find(({ verdict }) => verdict.turn === turn)?.askers.delete(to);
  }

  tick(): number {
    if (this.isIdle) return Number.POSITIVE_INFINITY;
    const nowMs = this.ports.now();
    let deadlineMs = nowMs + EVIDENCE_MS / 10;
    for (const dispute of this.open) {
      if (dispute.lone) deadlineMs = Math.min(deadlineMs, dispute.lone.tick());
      const isWanted = nowMs < dispute.untilMs && [...dispute.askers].some((id) => !this.isGone(id));
      if (!dispute.cancelFetch && !isWanted && dispute.lone?.isDone !== false) this.conclude(dispute);
    }
    return this.isIdle ? nowMs : deadlineMs;
  }

  /** Reports now, with whatever has arrived. */
  concludeAll(): void {
    for (const dispute of this.open) this.conclude(dispute);
  }

  concludeLone(): void {
    for (const dispute of this.open) if (dispute.lone) this.conclude(dispute);
  }

  private isGone(peer: number): boolean {
    return peer !== REFEREE && !this.source.members.some(({ id, connected }) => id === peer && connected);
  }

  private conclude(dispute: Dispute): void {
    if (!this.open.includes(dispute)) return;
    this.open = this.open.filter((each) => each !== dispute);
    dispute.cancelFetch?.();
    const { members } = this.source;
    const { verdict, self, repairedFrom, other, lone } = dispute;
    lone?.close();
    const { ours, theirs } = lone?.found ?? dispute;
    const { notes } = this.ports;
    const restored = [...notes.restoredBy(verdict.turn), ...(dispute.restored ? [self] : [])];
    const facts = {
      verdict,
      repairedFrom,
      ours,
      other,
      theirs,
      self,
      members,
      restored,
      refereeEngine: notes.refereeEngine,
    };
    const donation = lone?.donated && { donor: other, snapshot: lone.donated };
    this.ports.report(writeReport(this.ports.playhead(), facts), verdict, self, donation);
  }
}
