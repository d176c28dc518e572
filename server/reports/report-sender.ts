import type { MatchReport } from '../../engine/room/reports/match-report.ts';
import { messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { type Outbox, POLL_MS } from '../stores/outbox.ts';

/** Reports that wait in memory. Further ones stay in the store until there is space. */
export const MAX_HELD = 4096;
export const MAX_CALLS = 64;
export const CALL_MS = 30_000;
export const GIVE_UP_MS = 24 * 3_600_000;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;
const MAX_TAKEN = 256;

interface Held {
  readonly report: MatchReport;
  readonly sinceMs: number;
  failures: number;
  cancelRetry?: () => void;
}

/** Calls `onEnd` with each report until a call succeeds. No room ever waits for it. */
export class ReportSender {
  private readonly held = new Map<string, Held>();
  /** Those that wait only because too many calls are under way. */
  private readonly due = new Set<Held>();
  private readonly calls = new Set<Promise<void>>();
  /** Cancels each call's time limit. A call keeps its limit when an earlier one delivers its report. */
  private readonly cancelLimits = new Set<() => void>();
  private cancelPoll: (() => void) | undefined;
  private isStopped = false;

  constructor(
    private readonly onEnd: (report: MatchReport) => unknown,
    private readonly outbox: Outbox | undefined,
    private readonly context: Context,
  ) {
    if (outbox) this.schedulePoll(outbox);
  }

  add(report: MatchReport): void {
    if (this.held.has(report.id)) return;
    if (this.isStopped || this.held.size >= MAX_HELD) {
      if (!this.outbox) this.logLoss(report);
      return;
    }
    const held: Held = { report, sinceMs: this.context.clock.now(), failures: 0 };
    this.held.set(report.id, held);
    this.context.metrics.counts.reportsWaiting++;
    this.enqueue(held);
  }

  /** Resolves when no call is under way. Reports that wait to be tried again are not waited for. */
  async flush(): Promise<void> {
    while (this.calls.size > 0) await Promise.all(this.calls);
  }

  /** What is undelivered stays in the store. Without one, it goes to the log. */
  stop(): void {
    this.isStopped = true;
    this.cancelPoll?.();
    for (const cancel of this.cancelLimits) cancel();
    for (const held of this.held.values()) {
      this.release(held);
      if (!this.outbox) this.logLoss(held.report);
    }
  }

  private enqueue(held: Held): void {
    this.due.add(held);
    this.callDue();
  }

  private callDue(): void {
    for (const held of this.due) {
      if (this.calls.size >= MAX_CALLS) return;
      this.due.delete(held);
      const call = this.call(held).then(() => {
        this.calls.delete(call);
        this.callDue();
      });
      this.calls.add(call);
    }
  }

  /** Never rejects. A call that succeeds after its time is up still counts, so a slow hook is not called for ever. */
  private async call(held: Held): Promise<void> {
    // The hook gets a copy, so that it cannot change what the next call gets.
    const delivery = Promise.resolve(JSON.stringify(held.report))
      .then((json) => this.onEnd(JSON.parse(json)))
      .then(() => this.delivered(held));
    await this.withinLimit(delivery).catch((error) => this.failed(held, error));
  }

  private withinLimit(job: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      const cancel = this.context.clock.after(CALL_MS, () => {
        this.cancelLimits.delete(cancel);
        reject(new Error(`no answer within ${CALL_MS / 1000} s`));
      });
      this.cancelLimits.add(cancel);
      job.then(resolve, reject).finally(() => this.cancelLimits.delete(cancel) && cancel());
    });
  }

  private async delivered(held: Held): Promise<void> {
    if (this.release(held)) this.context.metrics.counts.reportsDelivered++;
    await this.remove(held.report);
  }

  private failed(held: Held, error: unknown): void {
    const { clock, log, metrics } = this.context;
    const { report } = held;
    if (this.held.get(report.id) !== held) return;
    metrics.counts.reportErrors++;
    if (clock.now() - held.sinceMs >= GIVE_UP_MS) {
      this.release(held);
      this.logLoss(report);
      void this.remove(report);
      return;
    }
    const retryMs = Math.min(FIRST_RETRY_MS * 2 ** held.failures++, MAX_RETRY_MS);
    log.warn({ id: report.id, room: report.room, err: error, retryMs }, 'a report was not delivered');
    held.cancelRetry = clock.after(retryMs, () => this.enqueue(held));
    // This relay still has the report, and writes it again after the next failure.
    this.outbox?.rewrite?.(report).catch(() => {});
  }

  /** Returns whether it was still held. */
  private release(held: Held): boolean {
    held.cancelRetry?.();
    this.due.delete(held);
    if (this.held.get(held.report.id) !== held) return false;
    this.context.metrics.counts.reportsWaiting--;
    return this.held.delete(held.report.id);
  }

  /** If the store does not answer, the report is delivered once more. */
  private async remove({ id }: MatchReport): Promise<void> {
    await this.outbox?.remove(id).catch(() => {});
  }

  private logLoss(report: MatchReport): void {
    this.context.metrics.counts.reportsDropped++;
    this.context.log.error({ report }, 'gave up a report');
  }

  private schedulePoll(outbox: Outbox): void {
    this.cancelPoll = this.context.clock.after(POLL_MS, async () => {
      try {
        const count = Math.min(MAX_TAKEN, MAX_HELD - this.held.size);
        for (const report of await outbox.take([...this.held.keys()], count)) this.add(report);
      } catch (error) {
        if (!this.isStopped)
          this.context.log.warn({ cause: messageOf(error) }, 'cannot read the stored reports');
      }
      if (!this.isStopped) this.schedulePoll(outbox);
    });
  }
}
