import { LockstepError, messageOf } from '../errors.ts';
import { decodeValue } from '../state/decode.ts';
import { encodeValue } from '../state/encode.ts';

/** Reads and writes what a library keeps in its module, such as its next id. The value is plain data. */
export interface ModuleState<Value = unknown> {
  save(): Value;
  load(saved: Value): void;
}

const INITIAL = Symbol.for('lockstep-rts.moduleState');
type Pinned = ModuleState & { readonly [INITIAL]?: Uint8Array };

function failing<Result>(method: keyof ModuleState, job: () => Result): Result {
  try {
    return job();
  } catch (cause) {
    throw new LockstepError('codec-failed', `moduleState.${method} failed: ${messageOf(cause)}`, { cause });
  }
}

/** Notes the present value as the one that every match starts from, whatever the page does with the library later. */
export function pinModuleState(given: Pinned): Pinned {
  if (given[INITIAL]) return given;
  const initial = failing('save', () => encodeValue(given.save(), 'its value'));
  return { save: () => given.save(), load: (saved) => given.load(saved), [INITIAL]: initial };
}

export function initialModuleState(given: ModuleState): unknown {
  return decodeValue(pinModuleState(given)[INITIAL] as Uint8Array);
}

/** Runs a job with a match's own value in the library, and then puts back the value that was there. */
export function withModuleState<Result>(
  library: ModuleState,
  own: unknown,
  job: () => Result,
  keep?: (own: unknown) => void,
): Result {
  const outer = failing('save', () => library.save());
  failing('load', () => library.load(own));
  try {
    const result = job();
    keep?.(failing('save', () => library.save()));
    return result;
  } finally {
    failing('load', () => library.load(outer));
  }
}
