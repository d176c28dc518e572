import type { TurnSource } from '../../lockstep/turn-source.ts';
import type { Playhead } from '../../playback/playhead.ts';
import type { SnapshotHistory, StateDump } from '../../playback/snapshot-history.ts';
import { MAX_SNAPSHOT_BYTES, REFEREE, type Verdict } from '../../protocol/messages.ts';
import type { PayloadSource, Transfers } from '../../protocol/transfers.ts';
import { type DesyncReport, writeReport } from './desync-report.ts';

/** How long a report waits for the other side to start sending its state, or to fetch this side's. */
const EVIDENCE_MS = 6000;
const MAX_OPEN = 4;

interface Dispute {
  readonly verdict: Verdict;
  readonly ours: StateDump | undefined;
  readonly other: number;
  /**
   * The peers that will fetch this peer's state for their reports. This peer reports only after they have,
   * since it may stop then.
   */
  readonly askers: Set<number>;
  readonly untilMs: number;
  cancelFetch?: () => void;
  theirs?: Uint8Array;
}

/** After a verdict, swaps the disputed states with the other side and writes the report. */
export class DesyncDiagnosis {
  private open: Dispute[] = [];

  constructor(
    private readonly source: Pick<TurnSource, 'self' | 'members'>,
    private readonly history: SnapshotHistory,
    private readonly transfers: Transfers,
    private readonly ports: {
      now(): number;
      playhead(): Playhead;
      report(report: DesyncReport, verdict: Verdict): void;
    },
  ) {}

  get isIdle(): boolean {
    return this.open.length === 0;
  }

  /** `alone`: this peer noticed by itself, so nobody else knows of the dispute. */
  begin(verdict: Verdict, alone = false): void {
    if (this.open.length === MAX_OPEN) this.conclude(this.open[0]);
    const { self } = this.source;
    const believed = verdict.groups[0] ?? [];
    const rest = verdict.groups.slice(1).flat();
    const [ourSide, otherSide] = rest.includes(self) ? [rest, believed] : [believed, rest];
    const speaker = (side: readonly number[]): number =>
      side.includes(REFEREE) ? REFEREE : Math.min(...side);
    const ours = ourSide.includes(self) ? this.history.dumpAt(verdict.turn) : undefined;
    const isAsked = ours && !alone && speaker(ourSide) === self;
    const dispute: Dispute = {
      verdict,
      ours,
      other: speaker(otherSide),
      askers: new Set(isAsked ? otherSide.filter((id) => id !== REFEREE) : []),
      untilMs: this.ports.now() + EVIDENCE_MS,
    };
    this.open.push(dispute);
    if (!ours || alone || this.isGone(dispute.other)) return;
    dispute.cancelFetch = this.transfers.fetch({
      from: dispute.other,
      topic: 'evidence',
      turn: verdict.turn,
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
    for (const dispute of this.open) {
      const isWanted = nowMs < dispute.untilMs && [...dispute.askers].some((id) => !this.isGone(id));
      if (!dispute.cancelFetch && !isWanted) this.conclude(dispute);
    }
    return this.isIdle ? nowMs : nowMs + EVIDENCE_MS / 10;
  }

  /** Reports now, with whatever has arrived. */
  concludeAll(): void {
    for (const dispute of this.open) this.conclude(dispute);
  }

  private isGone(peer: number): boolean {
    return peer !== REFEREE && !this.source.members.some(({ id, connected }) => id === peer && connected);
  }

  private conclude(dispute: Dispute): void {
    if (!this.open.includes(dispute)) return;
    this.open = this.open.filter((each) => each !== dispute);
    dispute.cancelFetch?.();
    const { self, members } = this.source;
    const { verdict, ours, other, theirs } = dispute;
    this.ports.report(
      writeReport(this.ports.playhead(), { verdict, ours, other, theirs, self, members }),
      verdict,
    );
  }
}
