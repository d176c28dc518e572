// A saved game is a replay that holds one keyframe.
import type { SetupRecord } from '../../engine/protocol/log.ts';
import type { Game } from '../../sim/game.ts';
import { snapshotTurn } from '../../sim/world.ts';
import { ReplayReader } from '../format/reader.ts';
import { concat, endRecord, namesRecord, startRecords } from '../format/records.ts';
import { checkedWorldAt } from '../playing/seek.ts';

export function writeSave(
  setup: SetupRecord,
  names: readonly string[],
  snapshot: Uint8Array,
): Uint8Array<ArrayBuffer> {
  return concat([
    startRecords(setup, snapshot),
    namesRecord(names),
    endRecord(snapshotTurn(snapshot), 'stopped'),
  ]);
}

/** The state of any replay at a turn, by default its last. */
export function readSave(
  game: Game,
  replay: Uint8Array,
  turn?: number,
): { setup: SetupRecord; snapshot: Uint8Array } {
  const reader = new ReplayReader(replay);
  return { setup: reader.setup, snapshot: checkedWorldAt(game, reader, turn).bytes.slice() };
}
