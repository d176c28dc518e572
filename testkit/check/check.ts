import type { Bot } from '../../sim/bot.ts';
import { commandCodec } from '../../sim/commands/codec.ts';
import { wholeNumber } from '../../sim/errors.ts';
import {
  checkedGame,
  type Game,
  MAX_PLAYERS,
  type OptionsOf,
  type Setup,
  type StateOf,
} from '../../sim/game.ts';
import { checkOptions } from '../../sim/misuse/options.ts';
import { CheckError, failureOf } from './failure.ts';
import { type Cast, generate } from './generate.ts';
import { CHECK_RULES } from './option-rules.ts';
import { comparePeers } from './peers.ts';
import { prepareFor } from './preparation.ts';
import { playReference } from './reference.ts';
import { MAX_TURNS, type Scenario, type Subject, scenarioOf } from './scenario.ts';
import { type Finding, shrink } from './shrink.ts';
import { compareTwins } from './twins.ts';
import { watchWrites } from './writes.ts';

export const MAX_RUNS = 1_000_000;
/** Taken now, before a test can put fake timers in its place. */
const pause = setTimeout;

/** How to check a game. Everything has a default. */
export interface CheckOptions<G extends Game = Game> {
  /** What a match's creator would pass as `options`. */
  readonly options?: unknown;
  /** JSON for each seat, as a lobby would give it. */
  readonly playerData?: readonly unknown[];
  /** Plays every seat. Without one, commands are generated from the declaration. */
  readonly bot?: Bot<G>;
  /** Called after `init` and every turn. It fails the check by returning `false` or by throwing. It may be async. */
  invariant?(
    state: StateOf<G>,
    context: { readonly turn: number; readonly setup: Setup<OptionsOf<G>> },
  ): unknown;
  /** The same seed gives the same matches. By default, a new one each time. */
  readonly seed?: number | string;
  /** The number of matches. Default 20. */
  readonly runs?: number;
  /** The turns in each match, unless the rules end it sooner. Default 300. */
  readonly turns?: number;
  /** The seats in each match. Default 2. */
  readonly players?: number;
  /** What a failure printed: plays that one match instead of generating any. */
  readonly rerun?: string;
  /** Called after each match that passes. */
  onProgress?(done: number, runs: number): void;
}

/** What a check that passed has played. */
export interface CheckSummary {
  readonly seed: number | string;
  readonly runs: number;
  /** In all matches together. */
  readonly turns: number;
  readonly commands: number;
}

async function examine(
  subject: Subject,
  planned: Scenario,
  cast?: Cast,
): Promise<Finding | { scenario: Scenario }> {
  const reference = await playReference(subject, planned, cast);
  const { scenario } = reference;
  let { fault } = reference;
  // A write may be what lies behind an exception, and watching for it finds the line.
  if (!fault || fault.kind === 'exception' || fault.kind === 'setup-write')
    fault = watchWrites(subject, scenario) ?? fault;
  fault ??= compareTwins(subject, reference);
  if (!fault && scenario.thorough) fault = await comparePeers(subject, scenario);
  if (!fault) return { scenario };
  // On the network, commands land later than they were sent, so its turns are not the scenario's.
  const turns = fault.kind === 'network' ? scenario.turns : fault.turn;
  return { fault, scenario: { ...scenario, turns, acts: scenario.acts.filter((act) => act.turn <= turns) } };
}

/**
 * Plays generated matches, each in several ways that must give the same state on every turn, while
 * watching the rules for what would differ between machines. Throws a `CheckError` at the first fault.
 */
export async function checkDeterminism<G extends Game>(
  game: G,
  given: CheckOptions<G> = {},
): Promise<CheckSummary> {
  checkOptions('checkDeterminism', given, CHECK_RULES);
  const { options, playerData, bot, invariant, rerun, onProgress } = given as CheckOptions;
  const subject = {
    game: checkedGame(game),
    codec: commandCodec(game.commands),
    options,
    playerData,
    invariant,
  };
  const saved = rerun === undefined ? undefined : scenarioOf(rerun);
  const seed = saved?.checkSeed ?? given.seed ?? Math.floor(Math.random() * 1e9);
  const runs = saved ? 1 : wholeNumber('runs', given.runs ?? 20, 1, MAX_RUNS);
  const turns = wholeNumber('turns', given.turns ?? 300, 1, MAX_TURNS);
  const players = wholeNumber('players', given.players ?? 2, 1, MAX_PLAYERS);
  const summary = { seed, runs, turns: 0, commands: 0 };

  for (let run = 0; run < runs; run++) {
    const { scenario, cast } = saved
      ? { scenario: saved }
      : generate(game, bot, { seed, run, players, turns });
    const prepared = await prepareFor(subject, scenario);
    if ('fault' in prepared) throw new CheckError(game.name, failureOf(prepared));
    const outcome = await examine(prepared, scenario, cast);
    if ('fault' in outcome) {
      const attempt = async (simpler: Scenario) => {
        const found = await examine(prepared, simpler);
        return 'fault' in found ? found : undefined;
      };
      throw new CheckError(game.name, failureOf(saved ? outcome : await shrink(prepared, outcome, attempt)));
    }
    summary.turns += outcome.scenario.turns;
    summary.commands += outcome.scenario.acts.filter(({ does }) => typeof does !== 'string').length;
    onProgress?.(run + 1, runs);
    // Lets a progress bar draw, and a test runner's timeout fire.
    await new Promise((resolve) => pause(resolve));
  }
  return summary;
}
