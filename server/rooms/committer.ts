import { setTimeout as sleep } from 'node:timers/promises';
import type { Commit } from '../../engine/room/ports.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import type { Claim } from '../stores/store.ts';
import { recordsOf } from '../stores/stored-log.ts';

const RETRY_MS = 250;

/** Writes one room's commits, and tries each again until the store takes it. The room waits meanwhile. */
export class Committer {
  private flight: Promise<void> | undefined;
  private isStopped = false;

  constructor(
    private readonly room: string,
    private readonly claim: Claim,
    private length: number,
    private readonly context: Context,
    private readonly onCommitted: () => void,
  ) {}

  /** Throws, which closes the room, if no store could take this commit. */
  commit(commit: Commit): void {
    const records = recordsOf(commit);
    const { logBytes } = this.context.limits;
    if (this.length + records.length > logBytes)
      throw new LockstepError('log-full', `its log is over the limit of ${logBytes} bytes`);
    this.flight = this.write(records, commit.meta);
  }

  /** Resolves when no write is under way. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await this.flight;
  }

  private async write(records: Uint8Array, meta: Uint8Array | undefined): Promise<void> {
    const { room, context } = this;
    const { counts } = context.metrics;
    const startMs = performance.now();
    let hasFailed = false;
    while (!this.isStopped) {
      try {
        await this.claim.write?.(this.length, records, meta);
        this.length += records.length;
        counts.writes++;
        counts.writeSeconds += (performance.now() - startMs) / 1000;
        if (hasFailed) context.log.info({ room }, 'the store works again');
        break;
      } catch (error) {
        if (this.isStopped) break;
        counts.writeErrors++;
        if (!hasFailed) {
          counts.failingRooms++;
          context.log.error({ room, cause: messageOf(error) }, 'the store failed; the room waits');
        }
        hasFailed = true;
        await sleep(RETRY_MS);
      }
    }
    if (hasFailed) counts.failingRooms--;
    if (!this.isStopped) this.onCommitted();
  }
}
