import { ANY, always, CALLBACK, type Rules } from '../../sim/misuse/options.ts';
import type { CheckOptions } from './check.ts';

export const CHECK_RULES: Rules<CheckOptions> = {
  options: ANY,
  playerData: ANY,
  bot: CALLBACK,
  invariant: CALLBACK,
  seed: {
    expected: 'a number or a string',
    fits: (value) => typeof value === 'number' || typeof value === 'string',
    works: always,
  },
  runs: ANY,
  turns: ANY,
  players: ANY,
  rerun: ANY,
  allow: ANY,
  onProgress: CALLBACK,
};
