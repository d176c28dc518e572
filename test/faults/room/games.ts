import { defineGame } from 'lockstep-rts';
import type { Game } from '../../../sim/game.ts';
import type { Random } from '../../../sim/numbers/random.ts';
import { ledger } from '../../support/ledger.ts';

/** What the simulation must know to play a game. */
export interface SimulatedGame {
  readonly game: Game;
  readonly options?: unknown;
  /** A player's next order. The more that orders differ, the surer the judge is to notice a lost one. */
  order(random: Random, match): object;
  /** Changes the state so that its hash is wrong from the next turn on. */
  corrupt(state, random: Random): void;
}

const paddedLedger = (paddingBytes): SimulatedGame => ({
  game: defineGame({
    ...ledger,
    turnMs: 200,
    init: (context) => ({ ...ledger.init(context), padding: new Uint8Array(paddingBytes) }),
  }),
  order: (random) => ({ type: 'add', n: random.int(0, 1_000_000) }),
  corrupt(state, random) {
    state.sum ^= 1 << random.int(0, 30);
  },
});

export const SMALL_LEDGER = paddedLedger(0);
/** Its snapshot takes three pieces, so that a donor can die between them. */
export const LARGE_LEDGER = paddedLedger(33_000);
