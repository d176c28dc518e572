import { messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import type { Lease } from '../stores/store.ts';

/** A crowd of joiners makes a room fetch snapshots far more often than a store needs them. */
const REST_MS = 5000;

/** Writes one room's newest snapshot. No turn waits for it, and a failed write is not repeated. */
export class SnapshotWriter {
  private waiting: Uint8Array | undefined;
  private pendingWrite: Promise<void> | undefined;
  private cancelRest: (() => void) | undefined;
  private isStopped = false;

  constructor(
    private readonly room: string,
    private readonly lease: Lease,
    private readonly context: Context,
  ) {}

  write(snapshot: Uint8Array): void {
    this.waiting = snapshot;
    if (!this.pendingWrite) this.writeWaiting();
  }

  /** Resolves when no write is under way. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.cancelRest?.();
    await this.pendingWrite;
  }

  private writeWaiting(): void {
    const { waiting } = this;
    this.waiting = undefined;
    this.pendingWrite = waiting && this.store(waiting);
  }

  private async store(snapshot: Uint8Array): Promise<void> {
    const { clock, log, metrics } = this.context;
    try {
      await this.lease.writeSnapshot?.(snapshot);
    } catch (error) {
      metrics.counts.writeErrors++;
      log.warn({ room: this.room, cause: messageOf(error) }, "cannot store a room's snapshot");
    }
    if (!this.isStopped) this.cancelRest = clock.after(REST_MS, () => this.writeWaiting());
  }
}
