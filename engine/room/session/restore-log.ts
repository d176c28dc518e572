// Takes up the log that an earlier owner of the room stored.
import { checksumOf } from '../../../sim/hash.ts';
import type { Steps } from '../../../sim/world.ts';
import type { ChecksumVote } from '../../lockstep/checksum-vote.ts';
import type { Scheduler } from '../../lockstep/scheduler.ts';
import type { Speed } from '../../lockstep/speed-rules.ts';
import { decodeTurn, endOf } from '../../protocol/log.ts';
import { REFEREE } from '../../protocol/messages.ts';
import type { RoomReferee, StoredRoom } from '../ports.ts';
import { type CachedSnapshot, turnOf } from '../snapshots/snapshot-cache.ts';
import type { LogTail } from './log-tail.ts';

/** A turn that the referee does not run costs so little that this many make one step. */
const STEP_TURNS = 256;

/**
 * The stored snapshot, if the stored log bears it out. The two are written apart, so the snapshot may be of turns
 * that the store has lost, or of an earlier match under this name.
 */
export function agreedSnapshot(
  { snapshot, checksums }: StoredRoom,
  origin: number,
): CachedSnapshot | undefined {
  const turn = snapshot && turnOf(snapshot);
  if (!snapshot || turn === undefined) return undefined;
  return checksums[turn - origin - 1] === checksumOf(snapshot) ? { turn, bytes: snapshot } : undefined;
}

export interface RestoredParts {
  readonly scheduler: Scheduler;
  readonly tail: LogTail;
  readonly vote: ChecksumVote;
  readonly referee: RoomReferee | undefined;
  /** The turn of the state that the referee has opened. It runs only the later ones. */
  readonly refereeTurn: number;
}

export function* restoreLog(
  { turns, checksums }: StoredRoom,
  { scheduler, tail, vote, referee, refereeTurn }: RestoredParts,
): Steps<{ speeds: Required<Speed>[]; hasTied: boolean }> {
  const speeds: Required<Speed>[] = [];
  let hasTied = false;
  vote.skipDecided(checksums.length);
  if (referee) vote.enrol(REFEREE, refereeTurn);
  for (let index = 0; index < turns.length; index++) {
    const turn = decodeTurn(turns[index]);
    scheduler.restore(turn);
    tail.addTurn(turn);
    if (index < checksums.length) tail.addChecksum(checksums[index]);
    tail.markRestored();
    hasTied = endOf(turn) === 'desync';
    for (const entry of turn)
      if (entry.kind === 'speed') speeds.push({ percent: entry.percent, setBy: entry.player });
    const isRun = referee && scheduler.sealed > refereeTurn;
    if (isRun) {
      vote.vote(REFEREE, [referee.run(turn, scheduler.sealed <= vote.decided)]);
      referee.agreed(Math.min(scheduler.sealed, vote.decided));
    }
    if (isRun || index % STEP_TURNS === 0) yield index / turns.length;
  }
  return { speeds, hasTied };
}
