import type { LockstepError } from '../../sim/errors.ts';

/** How a match or a replay stopped. */
export interface Ending {
  /**
   * `finished`: the rules ended it. `turns`: it reached its set length, or the replay ran out.
   * `abandoned`: every player went. `left`: this peer did. `desync`: states differed, past repair.
   * `error`: see `error`, whose code tells a fault in the rules from a lost connection.
   */
  readonly reason: 'finished' | 'turns' | 'abandoned' | 'left' | 'desync' | 'error';
  readonly turn: number;
  /** What the rules passed to `end`. */
  readonly result?: unknown;
  readonly error?: LockstepError;
}
