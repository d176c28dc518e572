import type { DesyncReport } from '../../engine/peer/full/desync-report.ts';
import { LockstepError } from '../../sim/errors.ts';
import { snapshotTurn } from '../../sim/world.ts';
import { compressedFrame } from '../format/compress.ts';
import { RESTORED, STATE_DUMP } from '../format/format.ts';
import { concat, endRecord, frame, startRecords, turnRecords } from '../format/records.ts';

/** A short replay of the disputed turns, with each side's state. Verifying it tells which side is right. */
export function desyncReplay({ evidence, turn, restored = [] }: DesyncReport): Uint8Array<ArrayBuffer> {
  if (!evidence)
    throw new LockstepError(
      'no-evidence',
      `this peer had not run turn ${turn}, so its report has no evidence`,
    );
  const { setup, base, turns, states } = evidence;
  const after = snapshotTurn(base);
  return concat([
    startRecords(setup, base, compressedFrame),
    turnRecords(after, turns),
    ...states.map((state) => compressedFrame(STATE_DUMP, state.turn, state.peer, state.snapshot)),
    ...restored.map((peer) => frame(RESTORED, turn, peer, new Uint8Array(0))),
    endRecord(after + turns.length, 'desync'),
  ]);
}
