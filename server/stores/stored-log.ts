// A room's commits as the bytes of a replay file, and back.
import { decodeTurn, endOf } from '../../engine/protocol/log.ts';
import { unpack } from '../../engine/protocol/shape.ts';
import type { Commit, StoredRoom } from '../../engine/room/ports.ts';
import { metaShape } from '../../engine/room/room-meta.ts';
import { ReplayReader } from '../../replay/format/reader.ts';
import {
  checksumRecords,
  endRecord,
  namesRecord,
  startRecords,
  turnRecords,
} from '../../replay/format/records.ts';
import { malformed } from '../../sim/bytes.ts';
import { type Steps, snapshotTurn } from '../../sim/world.ts';
import type { RoomRecord } from './store.ts';

const STEP_TURNS = 64;

/** Throws if the commit cannot be part of a replay. */
export function encodeCommit({
  matchStart,
  meta,
  turnsAfter,
  turns,
  checksumsAfter,
  checksums,
  ends,
}: Commit): Uint8Array {
  const records: Uint8Array[] = [];
  if (matchStart) {
    if (matchStart.snapshot && snapshotTurn(matchStart.snapshot) !== turnsAfter)
      throw malformed('the saved game is not of the turn that its creator named');
    records.push(startRecords(matchStart.setup, matchStart.snapshot));
  }
  if (meta) {
    const names: string[] = [];
    for (const { id, name } of unpack(metaShape, meta).seats) if (name) names[id] = name;
    if (names.length > 0) records.push(namesRecord(names));
  }
  if (turns.length > 0) records.push(turnRecords(turnsAfter, turns));
  if (checksums.length > 0) records.push(checksumRecords(checksumsAfter, checksums));
  const end = ends && endOf(decodeTurn(turns[turns.length - 1]));
  if (end) records.push(endRecord(turnsAfter + turns.length, end));
  return Buffer.concat(records);
}

export interface ParsedRecord {
  readonly stored: StoredRoom;
  /** Where the next write goes. A relay that was killed may have left part of a write after this. */
  readonly length: number;
  readonly ended: boolean;
}

/** Throws if the log is damaged: going on from before the damage would seal turns a second time. */
export function* parseRecord({ log, meta, snapshot: kept }: RoomRecord): Steps<ParsedRecord> {
  // Not as a Buffer, whose slices are views and would keep the whole file in memory.
  const reader = yield* ReplayReader.open(new Uint8Array(log.buffer, log.byteOffset, log.length));
  if (reader.damage) throw reader.damage;
  const [segment] = reader.segments;
  const turns: Uint8Array[] = [];
  const checksums: number[] = [];
  for (const { bytes, checksum } of reader.frames(segment)) {
    turns.push(bytes);
    if (checksum !== undefined) checksums.push(checksum);
    if (turns.length % STEP_TURNS === 0) yield turns.length / (segment.through - segment.after);
  }
  const setup = { ...reader.setup, options: reader.setup.options.slice() };
  const snapshot = segment.reset && reader.snapshot(segment.reset).slice();
  return {
    stored: {
      matchStart: { setup, snapshot },
      meta,
      turns,
      checksums,
      snapshot: kept && new Uint8Array(kept),
    },
    length: reader.validLength,
    ended: reader.end !== undefined,
  };
}
