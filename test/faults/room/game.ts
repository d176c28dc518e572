import type { Random } from '../../../sim/numbers/random.ts';
import { ledger } from '../../support/ledger.ts';

export const TURN_MS = 200;
/** With this much padding a snapshot takes three pieces, so that a donor can die between them. */
export const LARGE_PADDING_BYTES = 33_000;

/** The digest leaves out `hidden`, which no rule reads, so only a hash of the whole state covers it. */
export const paddedLedger = (paddingBytes: number) => ({
  ...ledger,
  turnMs: TURN_MS,
  init: (context) => ({ ...ledger.init(context), hidden: 0, padding: new Uint8Array(paddingBytes) }),
  digest: ({ sum, counts, comings }) => [sum, counts, comings],
});

/** The judge's own summary of a state, which owes nothing to the engine's hashes. */
export const summaryOf = ({ sum, hidden }) => `${sum} ${hidden}`;

/** Changes a state for good. Without snapshots nothing but the digest is compared, so it changes that. */
export function corruptState(state, { hashing }, random: Random) {
  const key = hashing === 'digest' ? random.pick(['sum', 'hidden']) : 'sum';
  state[key] = (state[key] + random.int(1, 2 ** 20)) | 0;
}
