import type { DesyncReport } from '../engine/peer/report.ts';
import { LockstepError } from '../sim/errors.ts';
import { snapshotTurn } from '../sim/world.ts';
import { compressedFrame } from './compress.ts';
import { TESTIMONY } from './format.ts';
import { concat, endRecord, openingRecords, turnRecords } from './records.ts';

/** A short replay of the disputed turns, with each side's state. Verifying it tells which side is right. */
export function desyncReplay({ evidence, turn }: DesyncReport): Uint8Array<ArrayBuffer> {
  if (!evidence)
    throw new LockstepError(
      'no-evidence',
      `this peer had not run turn ${turn}, so its report has no evidence`,
    );
  const { setup, base, turns, states } = evidence;
  const after = snapshotTurn(base);
  return concat([
    openingRecords(setup, base, compressedFrame),
    turnRecords(after, turns),
    ...states.map((state) => compressedFrame(TESTIMONY, state.turn, state.peer, state.snapshot)),
    endRecord(after + turns.length, 'desync'),
  ]);
}
