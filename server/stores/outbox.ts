// With `onEnd`, a store holds a report for each match from its start until it has been delivered. While the match
// is under way that is a draft, which calls it `lost`. So whenever a relay dies, what it owed is in the store.
import type { MatchReport } from '../../engine/room/reports/match-report.ts';

/** A relay takes reports, and renews its hold on those that it has, this often. */
export const POLL_MS = 1000;
/** For this long after a report was written, taken or renewed, nobody else takes it. */
export const HOLD_MS = 3000;

export const isDraft = ({ reason }: MatchReport): boolean => reason === 'lost';

/** The part of a lease that concerns the report of its match. */
export interface ReportSlot {
  /** The same for every holder of the lease on one match. */
  readonly id: string;
  /** Where the replay will be when the match is over. */
  readonly replay: string;
  /** A match that expires in the store takes its replay with it. */
  readonly doesReplayExpire: boolean;
  /** A draft never replaces a final report. Returns false, and writes nothing, if the lease has been lost. */
  write(report: MatchReport): Promise<boolean>;
}

export interface Outbox {
  /**
   * Renews the hold on these ids, and returns up to `count` reports that nobody holds: final ones whose room no
   * relay runs, and drafts whose room is no longer stored.
   */
  take(held: readonly string[], count: number): Promise<MatchReport[]>;
  /** Writes a held report again, in case the store has lost it. */
  rewrite?(report: MatchReport): Promise<void>;
  remove(id: string): Promise<void>;
}

/** Nothing for a damaged entry. */
export function parseReport(id: string, json: string): MatchReport | undefined {
  try {
    const report = JSON.parse(json) as MatchReport;
    return report.id === id && typeof report.room === 'string' ? report : undefined;
  } catch {
    return undefined;
  }
}
