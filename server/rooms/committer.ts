import type { Commit } from '../../engine/room/ports.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { type Context, sleep } from '../context.ts';
import type { Lease } from '../stores/store.ts';
import { encodeCommit } from '../stores/stored-log.ts';
import { SnapshotWriter } from './snapshot-writer.ts';

const RETRY_MS = 250;

/** Writes one room's commits, and tries each again until the store takes it. The room waits meanwhile. */
export class Committer {
  private pendingWrite: Promise<void> | undefined;
  private isStopped = false;
  private readonly snapshots: SnapshotWriter;

  constructor(
    private readonly room: string,
    private readonly lease: Lease,
    private length: number,
    private readonly context: Context,
    private readonly onCommitted: () => void,
  ) {
    this.snapshots = new SnapshotWriter(room, lease, context);
  }

  storeSnapshot(snapshot: Uint8Array): void {
    this.snapshots.write(snapshot);
  }

  /** Throws, which closes the room, if no store could take this commit. `more` is a further write that it waits for. */
  commit(commit: Commit, more?: () => Promise<void>): void {
    const records = encodeCommit(commit);
    const { logBytes } = this.context.limits;
    if (this.length + records.length > logBytes)
      throw new LockstepError('log-full', `its log is over the limit of ${logBytes} bytes`);
    this.pendingWrite = this.write(records, commit.meta, more);
  }

  /** Resolves when no write is under way. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all([this.pendingWrite, this.snapshots.stop()]);
  }

  private async write(
    records: Uint8Array,
    meta: Uint8Array | undefined,
    more?: () => Promise<void>,
  ): Promise<void> {
    const { room, context } = this;
    const { counts } = context.metrics;
    const startMs = context.clock.now();
    const end = this.length + records.length;
    let isWritten = false;
    let hasFailed = false;
    while (!this.isStopped) {
      try {
        if (!isWritten) await this.lease.write?.(this.length, records, meta);
        isWritten = true;
        this.length = end;
        if (more) await more();
        counts.writes++;
        counts.writeSeconds += (context.clock.now() - startMs) / 1000;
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
        await sleep(context.clock, RETRY_MS);
      }
    }
    if (hasFailed) counts.failingRooms--;
    if (!this.isStopped) this.onCommitted();
  }
}
