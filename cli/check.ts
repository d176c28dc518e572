import { Presets, SingleBar } from 'cli-progress';
import { Command, InvalidArgumentError } from 'commander';
import { MAX_PLAYERS } from '../sim/game.ts';
import { type CheckOptions, checkDeterminism, MAX_RUNS } from '../testkit/check/check.ts';
import { CheckError, describeFailure } from '../testkit/check/failure.ts';
import { MAX_TURNS } from '../testkit/check/scenario.ts';
import { jsonFlag, wholeIn } from './support/flags.ts';
import { loadGame } from './support/load-game.ts';

interface Flags extends Pick<CheckOptions, 'seed' | 'runs' | 'turns' | 'players' | 'options' | 'rerun'> {
  readonly bot: boolean;
  readonly json?: boolean;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('It must be JSON.');
  }
}

const quoted = (word: string) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function rerunCommand(file: string, { options }: Flags, rerun: string): string {
  const given = options === undefined ? [] : ['--options', JSON.stringify(options)];
  return `npx --no-install lockstep-rts check ${[file, ...given, '--rerun', rerun].map(quoted).join(' ')}`;
}

async function check(file: string, flags: Flags): Promise<void> {
  const { game, bot, options, exports } = await loadGame(file);
  const { json, ...passed } = flags;
  const print = (data: object, text: string) =>
    process.stdout.write(`${json ? JSON.stringify({ game: game.name, ...data }) : text}\n`);
  const bar = new SingleBar(
    { format: '{bar} {value}/{total} matches', clearOnComplete: true },
    Presets.shades_classic,
  );
  try {
    const summary = await checkDeterminism(game, {
      ...passed,
      options: flags.options ?? options,
      bot: flags.bot ? bot : undefined,
      invariant: exports.invariant as CheckOptions['invariant'],
      playerData: exports.playerData as CheckOptions['playerData'],
      onProgress: (done, runs) => (done === 1 ? bar.start(runs, done) : bar.update(done)),
    }).finally(() => bar.stop());
    const { runs, turns, commands, seed } = summary;
    const played = `${runs} ${runs === 1 ? 'match' : 'matches'}, ${turns} turns, ${commands} commands`;
    print({ ok: true, ...summary }, `${game.name} passed the check: ${played} (seed ${seed})`);
  } catch (error) {
    if (!(error instanceof CheckError)) throw error;
    const { failure } = error;
    const command = rerunCommand(file, flags, failure.rerun);
    print(
      { ok: false, ...failure, command },
      `${describeFailure(game.name, failure)}\nRerun it with: ${command}`,
    );
    process.exitCode = 1;
  }
}

export function checkCommand(): Command {
  return new Command('check')
    .description('play generated matches to find what would make a game desync')
    .argument(
      '<file>',
      'a JS or TS module whose default export is the game; it may export bot, options, playerData and invariant',
    )
    .option('--seed <seed>', 'the same seed gives the same matches (default: a new one)')
    .option('--runs <n>', 'the number of matches (default: 20)', wholeIn(1, MAX_RUNS))
    .option('--turns <n>', 'the turns in each match (default: 300)', wholeIn(1, MAX_TURNS))
    .option('--players <n>', 'the seats in each match (default: 2)', wholeIn(1, MAX_PLAYERS))
    .option('--options <json>', "the game's options, in place of those that the module exports", parseJson)
    .option('--no-bot', 'generate commands from the declaration, though the module exports a bot')
    .option('--rerun <text>', 'play only the match that a failed check printed')
    .addOption(jsonFlag())
    .action(check);
}
