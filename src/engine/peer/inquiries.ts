import type { Playhead } from '../playhead.ts';
import type { TurnSource } from '../source.ts';
import type { Parcel, Transfers } from '../transfers.ts';
import { MAX_SNAPSHOT_BYTES, REFEREE, type Verdict } from '../wire.ts';
import type { History, Testimony } from './history.ts';
import { type DesyncReport, writeReport } from './report.ts';

/** How long a report waits for the other side to start sending, or to fetch this side's state. */
const EVIDENCE_MS = 6000;
const MAX_OPEN = 4;

interface Inquiry {
  readonly verdict: Verdict;
  readonly ours: Testimony | undefined;
  readonly other: number;
  /** Those who need this peer's state for their report. It waits for them, since it may stop afterwards. */
  readonly askers: Set<number>;
  readonly untilMs: number;
  cancelFetch?: () => void;
  theirs?: Uint8Array;
}

/** After a verdict, swaps the disputed states with the other side and writes the report. */
export class Inquiries {
  private open: Inquiry[] = [];

  constructor(
    private readonly source: Pick<TurnSource, 'self' | 'members'>,
    private readonly history: History,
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
    const ours = ourSide.includes(self) ? this.history.testify(verdict.turn) : undefined;
    const isAsked = ours && !alone && speaker(ourSide) === self;
    const inquiry: Inquiry = {
      verdict,
      ours,
      other: speaker(otherSide),
      askers: new Set(isAsked ? otherSide.filter((id) => id !== REFEREE) : []),
      untilMs: this.ports.now() + EVIDENCE_MS,
    };
    this.open.push(inquiry);
    if (!ours || alone || this.isGone(inquiry.other)) return;
    inquiry.cancelFetch = this.transfers.fetch({
      from: inquiry.other,
      topic: 'evidence',
      turn: verdict.turn,
      maxBytes: MAX_SNAPSHOT_BYTES,
      waitMs: EVIDENCE_MS,
      done(theirs) {
        inquiry.cancelFetch = undefined;
        inquiry.theirs = theirs;
      },
    });
  }

  /** A request may overtake the verdict that it follows from. */
  serve(turn: number): Parcel {
    return () =>
      this.open.find(({ verdict }) => verdict.turn === turn)?.ours?.snapshot ??
      (this.history.checks.at(turn) === undefined ? undefined : 'later');
  }

  served(to: number, turn: number): void {
    this.open.find(({ verdict }) => verdict.turn === turn)?.askers.delete(to);
  }

  tick(): number {
    if (this.isIdle) return Number.POSITIVE_INFINITY;
    const nowMs = this.ports.now();
    for (const inquiry of this.open) {
      const isWanted = nowMs < inquiry.untilMs && [...inquiry.askers].some((id) => !this.isGone(id));
      if (!inquiry.cancelFetch && !isWanted) this.conclude(inquiry);
    }
    return this.isIdle ? nowMs : nowMs + EVIDENCE_MS / 10;
  }

  /** Reports now, with whatever has arrived. */
  concludeAll(): void {
    for (const inquiry of this.open) this.conclude(inquiry);
  }

  private isGone(peer: number): boolean {
    return peer !== REFEREE && !this.source.members.some(({ id, connected }) => id === peer && connected);
  }

  private conclude(inquiry: Inquiry): void {
    if (!this.open.includes(inquiry)) return;
    this.open = this.open.filter((each) => each !== inquiry);
    inquiry.cancelFetch?.();
    const { self, members } = this.source;
    const { verdict, ours, other, theirs } = inquiry;
    this.ports.report(
      writeReport(this.ports.playhead(), { verdict, ours, other, theirs, self, members }),
      verdict,
    );
  }
}
