import { LockstepError, messageOf } from '../../../sim/errors.ts';

/** An error as plain data. The browser's own copying would drop its code and its class. */
export interface PackedError {
  readonly name: string;
  readonly message: string;
  readonly stack?: string;
  readonly code?: string;
  readonly cause?: PackedError;
  readonly ending?: LockstepError['ending'];
}

const MAX_CAUSES = 8;

export function packError(thrown: unknown, causesLeft = MAX_CAUSES): PackedError {
  if (!(thrown instanceof Error)) return { name: 'Error', message: messageOf(thrown) };
  const { name, message, stack, cause, code } = thrown as Error & { code?: unknown };
  return {
    ...{ name, message, stack },
    ending: thrown instanceof LockstepError ? thrown.ending : undefined,
    code: typeof code === 'string' ? code : undefined,
    cause: cause === undefined || causesLeft === 0 ? undefined : packError(cause, causesLeft - 1),
  };
}

export function unpackError({ name, message, stack, code, cause, ending }: PackedError): Error {
  const options = cause && { cause: unpackError(cause) };
  const error =
    name === 'LockstepError' && code
      ? Object.assign(new LockstepError(code, message, options), ending && { ending })
      : Object.assign(new Error(message, options), { name }, code && { code });
  return stack ? Object.assign(error, { stack }) : error;
}
