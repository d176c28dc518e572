// A room's commits as the bytes of a replay file, and back.
import { decodeTurn, endOf } from '../engine/log.ts';
import { metaShape } from '../engine/room/meta.ts';
import type { Commit, StoredRoom } from '../engine/room/ports.ts';
import { unpack } from '../engine/shape.ts';
import { ReplayReader } from '../replay/reader.ts';
import { checkRecords, endRecord, namesRecord, openingRecords, turnRecords } from '../replay/records.ts';
import { malformed } from '../sim/bytes.ts';
import { snapshotTurn } from '../sim/world.ts';
import type { Kept } from './store.ts';

/** Throws if the commit cannot be part of a replay. */
export function recordsOf({
  opening,
  meta,
  turnsAfter,
  turns,
  checksAfter,
  checks,
  ends,
}: Commit): Uint8Array {
  const records: Uint8Array[] = [];
  if (opening) {
    if (opening.snapshot && snapshotTurn(opening.snapshot) !== turnsAfter)
      throw malformed('the saved game is not of the turn that its creator named');
    records.push(openingRecords(opening.setup, opening.snapshot));
  }
  if (meta) {
    const names: string[] = [];
    for (const { id, name } of unpack(metaShape, meta).seats) if (name) names[id] = name;
    if (names.length > 0) records.push(namesRecord(names));
  }
  if (turns.length > 0) records.push(turnRecords(turnsAfter, turns));
  if (checks.length > 0) records.push(checkRecords(checksAfter, checks));
  const end = ends && endOf(decodeTurn(turns[turns.length - 1]));
  if (end) records.push(endRecord(turnsAfter + turns.length, end));
  return Buffer.concat(records);
}

export interface Recalled {
  readonly stored: StoredRoom;
  /** Where the log goes on: a kill may have left part of a record after this. */
  readonly length: number;
  readonly ended: boolean;
}

/** Throws if the log is damaged: going on from before the damage would seal turns a second time. */
export function recall({ log, meta }: Kept): Recalled {
  // Not as a Buffer, whose slices are views and would keep the whole file in memory.
  const reader = new ReplayReader(new Uint8Array(log.buffer, log.byteOffset, log.length));
  if (reader.damage) throw reader.damage;
  const [segment] = reader.segments;
  const turns: Uint8Array[] = [];
  const checks: number[] = [];
  for (const { bytes, check } of reader.frames(segment)) {
    turns.push(bytes);
    if (check !== undefined) checks.push(check);
  }
  const setup = { ...reader.setup, options: reader.setup.options.slice() };
  const snapshot = segment.reset && reader.snapshot(segment.reset).slice();
  return {
    stored: { opening: { setup, snapshot }, meta, turns, checks },
    length: reader.validLength,
    ended: reader.end !== undefined,
  };
}
