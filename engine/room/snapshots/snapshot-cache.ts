import { checksumOf } from '../../../sim/hash.ts';
import { snapshotTurn } from '../../../sim/world.ts';
import type { MemoryBudget, Reservation } from '../memory-budget.ts';
import type { LogTail } from '../session/log-tail.ts';

export interface CachedSnapshot {
  readonly turn: number;
  readonly bytes: Uint8Array;
}

interface Entry extends CachedSnapshot {
  readonly memory: Reservation;
}

/** The turn of a snapshot, or nothing if the bytes are not one. */
export function turnOf(bytes: Uint8Array): number | undefined {
  try {
    return snapshotTurn(bytes);
  } catch {
    return undefined;
  }
}

/**
 * A room's newest agreed snapshot. The room cannot read a state, but it knows each turn's agreed checksum, and
 * keeps only bytes that have it. The log's tail reaches back to that turn, so the two lead to the present.
 */
export class SnapshotCache {
  private current: Entry | undefined;
  /** The one before, for peers that are still fetching it. */
  private previous: Entry | undefined;
  /** It waits for its turn to be agreed. */
  private candidate: (Entry & { judged(isAgreed: boolean): void }) | undefined;

  constructor(
    private readonly tail: LogTail,
    private readonly memory: MemoryBudget,
    private readonly onKept?: (snapshot: Uint8Array) => void,
  ) {}

  get newest(): CachedSnapshot | undefined {
    return this.current;
  }

  get isVerifying(): boolean {
    return this.candidate !== undefined;
  }

  holds(snapshot: CachedSnapshot): boolean {
    return snapshot === this.current || snapshot === this.previous;
  }

  /** Takes a snapshot that was verified already. It is kept whatever the budget, since the match may need it. */
  restore(snapshot: CachedSnapshot): void {
    this.keep({ ...snapshot, memory: this.memory.reserve() });
    this.current?.memory.resize(snapshot.bytes.length);
  }

  /** `judged` is called once the snapshot's turn is agreed. It is not called if the budget has no room. */
  offer(snapshot: CachedSnapshot, judged: (isAgreed: boolean) => void = () => {}): void {
    const memory = this.memory.reserve();
    if (memory.tryResize(snapshot.bytes.length)) this.candidate = { ...snapshot, memory, judged };
  }

  /** Call it whenever the log has grown. */
  update(): void {
    const { candidate, tail } = this;
    if (candidate && candidate.turn <= tail.committedChecksum) {
      this.candidate = undefined;
      const isAgreed = tail.checksumAt(candidate.turn) === checksumOf(candidate.bytes);
      if (isAgreed) {
        this.keep(candidate);
        this.onKept?.(candidate.bytes);
      } else candidate.memory.release();
      candidate.judged(isAgreed);
    }
    if (this.current && !tail.followsSnapshot(this.current.turn)) this.keep(undefined);
  }

  dropPrevious(): void {
    this.previous?.memory.release();
    this.previous = undefined;
  }

  close(): void {
    for (const entry of [this.current, this.previous, this.candidate]) entry?.memory.release();
    this.current = this.previous = this.candidate = undefined;
  }

  private keep(entry: Entry | undefined): void {
    this.dropPrevious();
    this.previous = this.current;
    this.current = entry;
    this.tail.snapshotTurn = entry?.turn;
  }
}
