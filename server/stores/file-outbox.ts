import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import type { MatchReport } from '../../engine/room/reports/match-report.ts';
import type { Context } from '../context.ts';
import { replaceFile, unlessMissing } from './files.ts';
import { HOLD_MS, isDraft, type Outbox, parseReport } from './outbox.ts';

const REPORT_NAME = /^([0-9a-f]{32})\.json$/;
const CHECKS_PER_EXPIRY = 4;

/** Whether this relay runs the report's match, the store only holds it, or neither. */
export type MatchState = 'running' | 'stored' | 'gone';

interface Entry {
  readonly room: string;
  readonly isDraft: boolean;
  dueAtMs: number;
}

/** One JSON file for each report. A directory has one relay, so who holds a report is known in memory. */
export class FileOutbox implements Outbox {
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly directory: string,
    private readonly stateOf: (room: string, id: string) => Promise<MatchState>,
    private readonly context: Context,
  ) {}

  /** Finds what earlier relays left. */
  async open(): Promise<void> {
    await fs.mkdir(this.directory, { recursive: true, mode: 0o700 });
    for (const name of await fs.readdir(this.directory)) {
      const id = REPORT_NAME.exec(name)?.[1];
      const report = id && (await this.read(id));
      if (report) this.note(report, 0);
    }
  }

  async write(report: MatchReport): Promise<void> {
    if (isDraft(report) && this.entries.get(report.id)?.isDraft === false) return;
    await replaceFile(this.fileOf(report.id), Buffer.from(JSON.stringify(report)));
    this.note(report, HOLD_MS);
  }

  async take(held: readonly string[], count: number): Promise<MatchReport[]> {
    const { clock, limits } = this.context;
    const isHeld = new Set(held);
    const taken: MatchReport[] = [];
    for (const [id, entry] of this.entries) {
      if (isHeld.has(id) || entry.dueAtMs > clock.now() || taken.length >= count) continue;
      const state = await this.stateOf(entry.room, id);
      entry.dueAtMs = clock.now() + (entry.isDraft ? limits.storedRoomMs / CHECKS_PER_EXPIRY : HOLD_MS);
      // The room may have closed meanwhile, and its relay then delivers the new report itself.
      if (this.entries.get(id) !== entry || state === 'running' || (state === 'stored' && entry.isDraft))
        continue;
      const report = await this.read(id);
      if (report) taken.push(report);
      else this.entries.delete(id);
    }
    return taken;
  }

  async remove(id: string): Promise<void> {
    this.entries.delete(id);
    await fs.rm(this.fileOf(id), { force: true });
  }

  private note(report: MatchReport, dueInMs: number): void {
    const dueAtMs = this.context.clock.now() + dueInMs;
    this.entries.set(report.id, { room: report.room, isDraft: isDraft(report), dueAtMs });
  }

  /** A damaged file is left as it is. */
  private async read(id: string): Promise<MatchReport | undefined> {
    const file = this.fileOf(id);
    const report = parseReport(id, (await fs.readFile(file, 'utf8').catch(unlessMissing)) ?? '');
    if (!report) this.context.log.error({ file }, 'a stored report is damaged');
    return report;
  }

  private fileOf(id: string): string {
    return join(this.directory, `${id}.json`);
  }
}
