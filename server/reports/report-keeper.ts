import { randomUUID } from 'node:crypto';
import type { Commit } from '../../engine/room/ports.ts';
import { type MatchReport, reportOn } from '../../engine/room/reports/match-report.ts';
import type { Room } from '../../engine/room/room.ts';
import { messageOf } from '../../sim/errors.ts';
import { type Context, sleep } from '../context.ts';
import { isDraft, type ReportSlot } from '../stores/outbox.ts';
import { reportIdOf } from '../stores/store.ts';
import type { ReportSender } from './report-sender.ts';

const RETRY_MS = 250;
/** How long a room that has closed waits for the store to take its report. */
const CLOSING_MS = 5000;

/** Keeps one room's report in the store up to date, and hands it to the sender when the room has closed. */
export class ReportKeeper {
  private stored: MatchReport | undefined;

  constructor(
    private readonly name: string,
    private readonly room: Room,
    /** Absent without a store. */
    private readonly slot: ReportSlot | undefined,
    private readonly sender: ReportSender,
    private readonly context: Context,
  ) {}

  /**
   * Returns what to do once this commit is stored, and before it is published. So the store never has a report of
   * what its log lacks, and no player sees an ending that the stored report lacks.
   */
  afterWriting({ meta }: Commit): (() => Promise<void>) | undefined {
    const { slot, stored, room } = this;
    if (!slot || (stored && !isDraft(stored)) || !(meta || room.outcome?.isSettled)) return undefined;
    const report = this.report();
    if (!report || JSON.stringify(report) === JSON.stringify(stored)) return undefined;
    return async () => {
      if (!(await slot.write(report))) throw new Error('another relay has taken the room');
      this.stored = report;
    };
  }

  /**
   * Stores the final report before `finish` takes the room out of the store. If either fails, the match may be
   * going on elsewhere, so this relay leaves the report to whichever finds it due.
   */
  async conclude(finish: () => Promise<string | undefined>): Promise<string | undefined> {
    const { slot } = this;
    const report = this.report();
    const isStored = report && slot && (await this.writePatiently(slot, report));
    const replay = await finish();
    if (report && (!slot || (isStored && replay))) this.sender.add(report);
    return replay;
  }

  private async writePatiently(slot: ReportSlot, report: MatchReport): Promise<boolean> {
    const { clock, log } = this.context;
    for (const untilMs = clock.now() + CLOSING_MS; ; await sleep(clock, RETRY_MS)) {
      try {
        return await slot.write(report);
      } catch (error) {
        if (clock.now() < untilMs) continue;
        log.warn({ room: this.name, report, cause: messageOf(error) }, 'cannot store a report');
        return false;
      }
    }
  }

  private report(): MatchReport | undefined {
    const { slot } = this;
    const report = reportOn(this.room, { id: slot?.id ?? reportIdOf(randomUUID()), room: this.name });
    const hasReplay = report && slot && !(isDraft(report) && slot.doesReplayExpire);
    return hasReplay ? { ...report, replay: slot.replay } : report;
  }
}
