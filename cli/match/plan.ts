// The flags that `match`, `simulate` and `bot` share, and what they come to.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SETTINGS, type MatchSettings } from '../../engine/protocol/settings.ts';
import { type Bot, randomBot } from '../../sim/bot.ts';
import { LockstepError } from '../../sim/errors.ts';
import { type Game, MAX_PLAYERS, turnMsOf } from '../../sim/game.ts';
import { gameFlag, jsonFlag, parseSeed, wholeIn } from '../support/flags.ts';
import { loadGame } from '../support/load-game.ts';
import { readText } from '../support/text-file.ts';
import { readCommandTrace, type TraceRow } from './command-trace.ts';

export interface PlanFlags {
  readonly game?: string;
  readonly players?: number;
  readonly turns?: number;
  readonly seed?: string;
  readonly units?: number;
  readonly map?: string;
  readonly options?: object;
  readonly commands?: string;
  readonly record?: string;
  readonly force?: boolean;
  readonly lateness?: MatchSettings['lateness'];
  readonly transport: 'ws' | 'udp' | 'webrtc';
  readonly topology: 'relay' | 'mesh';
  readonly json?: boolean;
}

export interface Plan {
  readonly game: Game;
  readonly bot: Bot;
  readonly players: number;
  readonly turns: number;
  readonly seed: number | string;
  readonly options: unknown;
  readonly lateness: MatchSettings['lateness'];
}

const DEFAULT_PLAYERS = 4;
const DEFAULT_TURNS = 200;
/** Played after a trace's last row, so that its command lands. */
const TRACE_TAIL_MS = { wait: 3000, adaptive: 4000, skip: 16_000 };

function jsonObject(text: string): object {
  try {
    const value = JSON.parse(text);
    if (value?.constructor === Object) return value;
  } catch {
    // Reported just below, like any other value that is no object.
  }
  throw new InvalidArgumentError('It must be a JSON object.');
}

export function withPlanFlags(command: Command): Command {
  return command
    .option(
      '--players <n>',
      `seats, one bot each (default: ${DEFAULT_PLAYERS}, or the trace's)`,
      wholeIn(1, MAX_PLAYERS),
    )
    .option('--turns <n>', `turns to play (default: ${DEFAULT_TURNS}, or the whole trace)`, wholeIn(1, 1e9))
    .option('--seed <seed>', 'a number or any text (default: 0)')
    .addOption(gameFlag())
    .option('--units <n>', "the game's option `units`: the total at the start", wholeIn(0, 1e6))
    .option('--map <file>', "the game's option `map`: the text of a .map file")
    .option('--options <json>', "the game's other options", jsonObject)
    .option('--commands <file>', 'a command trace (JSON Lines) for the bots to follow')
    .option('--record <file>', 'write a replay')
    .option('--force', 'let --record replace a file')
    .addOption(
      new Option(
        '--lateness <mode>',
        'wait for a late player, skip them, or skip for a second and then wait (default: wait)',
      ).choices(['wait', 'skip', 'adaptive']),
    )
    .addOption(
      new Option('--transport <kind>', 'what carries the match')
        .choices(['ws', 'udp', 'webrtc'])
        .default('ws'),
    )
    .addOption(
      new Option('--topology <kind>', 'who orders the turns').choices(['relay', 'mesh']).default('relay'),
    )
    .addOption(jsonFlag());
}

/** The same flags again, for a child process. */
export function planArguments(flags: PlanFlags, { players, turns }: Plan): string[] {
  const { game, seed, units, map, options, commands, lateness, transport, topology } = flags;
  const values = {
    players,
    turns,
    game,
    seed,
    units,
    map,
    commands,
    lateness,
    transport,
    topology,
    options: JSON.stringify(options),
  };
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}=${value}`],
  );
}

export async function planFrom(flags: PlanFlags): Promise<Plan> {
  const { game, bot, options: own, exports } = await loadGame(flags.game);
  const { units, seed = '0', lateness = DEFAULT_SETTINGS.lateness } = flags;
  const rows = flags.commands === undefined ? undefined : readCommandTrace(flags.commands);
  const traceBot = exports.traceBot as ((rows: readonly TraceRow[]) => Bot) | undefined;
  if (rows && typeof traceBot !== 'function') {
    throw new LockstepError(
      'bad-game',
      `--commands needs ${flags.game} to export traceBot(rows), which turns rows into orders`,
    );
  }
  const given = {
    // A match of a set length must not be cut short by a victory.
    ...(flags.game === undefined && { endless: true }),
    ...flags.options,
    ...(units !== undefined && { units }),
    ...(flags.map !== undefined && { map: readText(flags.map) }),
  };
  const traceMs = rows && rows[rows.length - 1].ms + TRACE_TAIL_MS[lateness];
  return {
    game,
    lateness,
    bot: (rows && traceBot?.(rows)) ?? bot ?? randomBot(game),
    players:
      flags.players ?? rows?.reduce((most, { player }) => Math.max(most, player + 1), 1) ?? DEFAULT_PLAYERS,
    turns: flags.turns ?? (traceMs ? Math.ceil(traceMs / turnMsOf(game)) : DEFAULT_TURNS),
    seed: parseSeed(seed),
    options: Object.keys(given).length > 0 ? { ...(own as object), ...given } : own,
  };
}
