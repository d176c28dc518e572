import fc from 'fast-check';
import type { Bot } from '../../sim/bot.ts';
import type { Game } from '../../sim/game.ts';
import { createRandom, type Random } from '../../sim/numbers/random.ts';
import type { World } from '../../sim/world.ts';
import { arbitraryOrder } from '../arbitraries.ts';
import type { Act, Scenario } from './scenario.ts';

const THOROUGH_RUNS = 3;
/** How often a player sends a command in a turn. Some faults need a crowd, and some need quiet. */
const PACES = [0.3, 0.9, 0.05];
const ORDERS_A_MATCH = 200;

/** Decides what the players do on the world's next turn. */
export type Cast = (world: World) => Act[];

/** Most matches do without some types of command, or one such as `surrender` would cut them all short. */
function declarationBot(game: Game, run: number, chooser: Random): Bot {
  const types = chooser.shuffle(Object.entries(game.commands));
  if (types.length === 0) return () => [];
  const kept = run % 4 === 0 ? types : types.slice(0, chooser.int(1, types.length - 1 || 1));
  const order = arbitraryOrder({ ...game, commands: Object.fromEntries(kept) });
  const orders = fc.sample(order, { seed: chooser.int(0, 0x7fffffff), numRuns: ORDERS_A_MATCH });
  const pace = PACES[run % PACES.length];
  return ({ random }) => {
    const count = random.chance(pace) ? (random.chance(0.2) ? 2 : 1) : 0;
    return Array.from({ length: count }, () => random.pick(orders));
  };
}

/** One player leaves, and perhaps comes back. */
function absence(random: Random, players: number, turns: number): Act[] {
  const player = random.int(0, players - 1);
  const turn = random.int(1, turns);
  return [
    { turn, player, does: 'leaves' },
    { turn: turn + random.int(1, turns), player, does: 'joins' },
  ];
}

/** One match of a check. Its acts are decided as it is first played, since a bot reads the state. */
export function generate(
  game: Game,
  bot: Bot | undefined,
  { seed, run, players, turns }: { seed: number | string; run: number; players: number; turns: number },
): { scenario: Scenario; cast: Cast } {
  const random = createRandom(`${seed} ${run}`);
  const matchSeed = random.int(0, 0x7fffffff);
  const play = bot ?? declarationBot(game, run, random);
  const moves = players > 1 && run % 4 === 3 ? absence(random, players, turns) : [];
  const joinTurn = random.int(Math.min(1, turns - 1), turns - 1);
  return {
    scenario: {
      checkSeed: seed,
      seed: matchSeed,
      players,
      turns,
      joinTurn,
      thorough: run < THOROUGH_RUNS,
      acts: [],
    },
    cast: ({ state, setup, turn, present }) => [
      ...present.flatMap((player) =>
        (play({ state, setup, turn, player, random }) ?? []).map((does) => ({
          turn: turn + 1,
          player,
          does,
        })),
      ),
      ...moves.filter((act) => act.turn === turn + 1),
    ],
  };
}
