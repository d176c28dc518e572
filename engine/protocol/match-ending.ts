// How a match ended, as a room tells it to those who return too late.
import type { LockstepError } from '../../sim/errors.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { resultFields } from './result.ts';
import { oneOf, record, type ValueOf } from './shape.ts';

/** Stores keep it, so it is format. */
export const packedEndingShape = record({
  reason: oneOf(['finished', 'turns', 'abandoned', 'desync']),
  ...resultFields,
});
export type PackedEnding = ValueOf<typeof packedEndingShape>;

export function unpackEnding({ reason, turn, result }: PackedEnding): LockstepError['ending'] {
  try {
    return result ? { reason, turn, result: decodeValue(result) } : { reason, turn };
  } catch {
    // The bytes are other players', and may be anything.
    return { reason, turn };
  }
}
