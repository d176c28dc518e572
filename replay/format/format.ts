// The layout of a replay file. docs/replay-format.md describes it byte by byte.
import { json } from '../../engine/protocol/log.ts';
import { MAX_SNAPSHOT_BYTES } from '../../engine/protocol/messages.ts';
import { list, oneOf, record, text, type ValueOf } from '../../engine/protocol/shape.ts';
import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';

/** As in PNG, the high bit and the line ending show up a file that was copied as text. */
export const MAGIC = [0x89, 0x4c, 0x53, 0x52, 0x0d, 0x0a, 0x1a];
export const FORMAT = 1;
export const FIRST_RECORD = MAGIC.length + 1;

/** A reader that does not know a kind with this bit must refuse the file. It skips any other. */
export const REQUIRED = 0x80;
/** Set on a record's kind when its body is compressed. */
export const DEFLATED = 0x40;

export const SETUP = REQUIRED | 1;
export const TURNS = REQUIRED | 2;
export const RESET = REQUIRED | 3;
export const CHECKSUMS = 4;
export const KEYFRAME = 5;
export const NAMES = 6;
export const END = 7;
export const STATE_DUMP = 8;
export const RESTORED = 9;

/** Kind (1), body length (4), turn (4), count (2), then a checksum of those (2). */
export const HEAD_BYTES = 13;
/** A checksum of the head and the body. */
export const TAIL_BYTES = 4;

/** Of one body, both as stored and once inflated. */
export const MAX_BODY_BYTES = MAX_SNAPSHOT_BYTES;
export const MAX_RECORD_TURNS = 4096;
export const MAX_TURN = 2 ** 32 - 1;
export const MAX_RESULT_BYTES = 64 * 1024;

/** Why a state replaces the one that the log led to. The record's `count` is a place in this list. */
export const RESET_CAUSES = ['start', 'rejoin', 'repair'] as const;
export type ResetCause = (typeof RESET_CAUSES)[number];

export const namesShape = list(text(MAX_NAME_LENGTH), MAX_PLAYERS);

export const endShape = record({
  /** How the match ended, or `stopped` if the recording ended first. */
  reason: oneOf(['stopped', 'finished', 'turns', 'abandoned', 'left', 'desync', 'error']),
  result: json(MAX_RESULT_BYTES),
});
export type RecordedEnd = ValueOf<typeof endShape>;
