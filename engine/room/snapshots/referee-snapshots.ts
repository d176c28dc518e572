import type { RoomReferee } from '../ports.ts';
import type { LogTail } from '../session/log-tail.ts';
import { type SnapshotCache, turnOf } from './snapshot-cache.ts';
import type { SnapshotKeeper } from './snapshot-keeper.ts';

/** In game time. A referee that takes the room over runs at most about this much of the log. */
const INTERVAL_MS = 15_000;

/** Takes the referee's snapshots, for the store. Peers never get these: the referee serves them itself. */
export class RefereeSnapshots implements SnapshotKeeper {
  private readonly intervalTurns: number;
  private dueTurn: number;

  constructor(
    private readonly referee: RoomReferee,
    private readonly cache: SnapshotCache,
    private readonly tail: LogTail,
    turnMs: number,
    private readonly maxBytes: number,
  ) {
    this.intervalTurns = Math.ceil(INTERVAL_MS / turnMs);
    this.dueTurn = tail.committedTurn + this.intervalTurns;
  }

  tick(): number {
    const { cache, tail } = this;
    cache.dropPrevious();
    const bytes = tail.committedTurn >= this.dueTurn && !cache.isVerifying && this.referee.snapshot();
    if (bytes) {
      this.dueTurn = tail.committedTurn + this.intervalTurns;
      if (bytes.length <= this.maxBytes) cache.offer({ turn: turnOf(bytes) as number, bytes: bytes.slice() });
    }
    return Number.POSITIVE_INFINITY;
  }
}
