import { readFileSync, statSync } from 'node:fs';
import { LockstepError, messageOf } from '../../sim/errors.ts';

const MAX_TEXT_BYTES = 256 * 1024 * 1024;

/** A UTF-8 file, without its byte order mark. */
export function readText(file: string): string {
  try {
    if (statSync(file).size > MAX_TEXT_BYTES)
      throw new Error(`it is over the limit of ${MAX_TEXT_BYTES} bytes`);
    return new TextDecoder().decode(readFileSync(file));
  } catch (cause) {
    throw new LockstepError('bad-file', `cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
}

export function badLine(file: string, line: number, problem: string): LockstepError {
  return new LockstepError('bad-file', `${file} line ${line}: ${problem}`);
}
