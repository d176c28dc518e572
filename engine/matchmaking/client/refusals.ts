import { LockstepError } from '../../../sim/errors.ts';

/** A relay without matchmaking takes its first message for a damaged hello. */
export function explained(error: LockstepError): LockstepError {
  return error.code === 'malformed' && error.message === 'the first message must be a hello'
    ? new LockstepError(
        'protocol-mismatch',
        'the relay is too old for a room list or quick match; upgrade it',
      )
    : error;
}
