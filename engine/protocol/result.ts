// What a player tells a room when the rules end the match. A room runs no rules, so it has no other way to know.
import { encodeValue } from '../../sim/state/encode.ts';
import { bytes, optional, uint } from './shape.ts';

export const MAX_RESULT_BYTES = 8 * 1024;

export const resultFields = {
  /** The turn on which the rules called `end`. */
  turn: uint(2 ** 40),
  /** What they passed to it, as a value. Absent if that is over the limit, or is not plain data. */
  result: optional(bytes(MAX_RESULT_BYTES)),
};

export interface EncodedResult {
  readonly turn: number;
  readonly result?: Uint8Array;
}

export function encodeResult(turn: number, value: unknown): EncodedResult {
  try {
    const result = encodeValue(value, 'result');
    return { turn, result: result.length <= MAX_RESULT_BYTES ? result : undefined };
  } catch {
    // A result may hold an instance of one of the game's classes. The match must end all the same.
    return { turn };
  }
}
