// What outlasts a room: how its match ended, and who may be told.
import { Writer } from '../../../sim/bytes.ts';
import { LockstepError } from '../../../sim/errors.ts';
import { MAX_PLAYERS } from '../../../sim/game.ts';
import { checksumOf } from '../../../sim/hash.ts';
import { type PackedEnding, packedEndingShape } from '../../protocol/match-ending.ts';
import { type Hello, MAX_SPECTATORS } from '../../protocol/messages.ts';
import { list, pack, record, tryUnpack, uint32 } from '../../protocol/shape.ts';

/** Stores keep it, so it is format. */
const pastMatchShape = record({
  ending: packedEndingShape,
  /** The fingerprint of each member's secret. */
  members: list(uint32, MAX_PLAYERS + MAX_SPECTATORS),
});

const fingerprintOf = (secretHash: string): number => checksumOf(new Writer().text(secretHash).take());

/** A refusal that also tells its reader how their match ended. */
export class RefusalWithEnding extends LockstepError {
  constructor(
    { code, message }: LockstepError,
    readonly packedEnding: PackedEnding,
  ) {
    super(code, message);
  }
}

export const packPastMatch = (ending: PackedEnding, secretHashes: readonly string[]): Uint8Array =>
  pack(pastMatchShape, { ending, members: secretHashes.map(fingerprintOf) });

/** How that match ended, if this secret was in it. */
export function endingFor(pastMatch: Uint8Array | undefined, secretHash: string): PackedEnding | undefined {
  const past = pastMatch && tryUnpack(pastMatchShape, pastMatch);
  return past?.members.includes(fingerprintOf(secretHash)) ? past.ending : undefined;
}

/** Adds the ending to a refusal, unless its reader is of release 1. */
export function withEnding(
  refusal: LockstepError,
  hello: Hello,
  ending: PackedEnding | undefined,
): LockstepError {
  return ending && hello.revision ? new RefusalWithEnding(refusal, ending) : refusal;
}
