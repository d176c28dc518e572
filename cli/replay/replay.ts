import { Command, Option } from 'commander';
import { createFile, type ReplaySource } from '../../replay/files.ts';
import { MAX_TURN } from '../../replay/format/format.ts';
import { diffReplays } from '../../replay/inspection/diff.ts';
import { replayInfo } from '../../replay/inspection/info.ts';
import { verifyReplay } from '../../replay/inspection/verify.ts';
import { importWithoutHashes, withHashes } from '../../replay/text-log/import.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { gameFlag, jsonFlag, wholeIn } from '../support/flags.ts';
import { loadGame } from '../support/load-game.ts';
import { assertWritable } from '../support/output-file.ts';
import { turnBar } from '../support/progress.ts';
import { readText } from '../support/text-file.ts';
import { prepareForReplay } from './prepare-replay.ts';
import { exportReplay } from './replay-export.ts';
import { describeInfo, print, type ReplayFlags, withDifferences } from './replay-output.ts';

const DAMAGE_CODES = ['replay-damaged', 'replay-cut', 'replay-mismatch'];

/** For commands that can do without one: the game that was named, or else skirmish if the replay is of it. */
async function gameIfKnown(replay: ReplaySource, flags: ReplayFlags): Promise<Game | undefined> {
  const { game } = await loadGame(flags.game);
  const recorded = replayInfo(replay);
  return flags.game || (recorded.game === game.name && recorded.version === game.version) ? game : undefined;
}

function info(file: string, flags: ReplayFlags): void {
  const found = replayInfo(file);
  print(flags, found, describeInfo(found));
  if (found.damage) process.exitCode = 1;
}

async function verify(file: string, flags: ReplayFlags): Promise<void> {
  const { game } = await loadGame(flags.game);
  const { firstTurn, lastTurn } = replayInfo(file);
  await prepareForReplay(game, file);
  const turns = lastTurn - firstTurn;
  const bar = turnBar(turns);
  try {
    const result = verifyReplay(game, file, (fraction) => bar.update(Math.round(fraction * turns)));
    bar.stop();
    print(
      flags,
      result,
      withDifferences(`${result.ok ? 'ok' : 'failed'}: ${result.message}`, result.differences),
    );
    if (!result.ok) process.exitCode = 1;
  } finally {
    bar.stop();
  }
}

async function diff(ours: string, theirs: string, flags: ReplayFlags): Promise<void> {
  const game = await gameIfKnown(ours, flags);
  await prepareForReplay(game, ours);
  const result = diffReplays(ours, theirs, game);
  print(flags, { same: !result.what, ...result }, withDifferences(result.message, result.differences));
  if (result.what) process.exitCode = 1;
}

async function importReplay(log: string, flags: ReplayFlags & { out: string }): Promise<void> {
  assertWritable(flags.out, { ...flags, inputs: [log] });
  const text = readText(log);
  const asWritten = importWithoutHashes(text);
  const game = await gameIfKnown(asWritten, flags);
  const bare = flags.game ? importWithoutHashes(text, game) : asWritten;
  await prepareForReplay(game, bare);
  const replay = game ? withHashes(game, bare) : bare;
  const output = createFile(flags.out, flags.force);
  output.write(replay);
  output.close();
  const { firstTurn, lastTurn, commands } = replayInfo(replay);
  const hashed = replay !== bare;
  const note = hashed
    ? ''
    : `, without hashes: ${game ? 'the rules threw, and verify shows where' : 'pass --game to add them'}`;
  const summary = { file: flags.out, firstTurn, lastTurn, commands, hashed };
  print(flags, summary, `wrote ${flags.out}: turns ${firstTurn} to ${lastTurn}, ${commands} commands${note}`);
}

/** A damaged replay is a finding, with exit code 1, and not bad usage. */
function reportingDamage<Args extends unknown[]>(action: (...args: Args) => unknown) {
  return async function (this: Command, ...args: Args): Promise<void> {
    try {
      await action(...args);
    } catch (error) {
      if (!(error instanceof LockstepError) || !DAMAGE_CODES.includes(error.code)) throw error;
      if (this.opts().json)
        console.log(JSON.stringify({ ok: false, code: error.code, message: error.message }));
      console.error(error.message);
      process.exitCode = 1;
    }
  };
}

export function replayCommand(): Command {
  const replay = new Command('replay').description('look into recorded matches');
  const subcommand = (name: string, description: string) =>
    replay.command(name).description(description).addOption(jsonFlag());
  const forceFlag = () => new Option('--force', 'let --out replace a file');
  subcommand('info <file>', 'show the players, length, result and commands a minute').action(
    reportingDamage(info),
  );
  subcommand('verify <file>', 'run the match again, and name the first turn that differs')
    .addOption(gameFlag())
    .action(reportingDamage(verify));
  subcommand('export <file>', 'print the command log as JSON Lines, or the state at a turn as JSON')
    .option('--turn <n>', 'export the state after this turn, which needs the game', wholeIn(0, MAX_TURN))
    .option('--out <file>', 'write to a file instead of stdout')
    .addOption(forceFlag())
    .addOption(gameFlag())
    .action(reportingDamage(exportReplay));
  subcommand('diff <a> <b>', 'find the first turn at which two replays part, and in which fields')
    .addOption(gameFlag())
    .action(reportingDamage(diff));
  subcommand('import <log>', 'make a replay from an exported log, edited or not')
    .requiredOption('--out <file>', 'the replay to write')
    .addOption(forceFlag())
    .addOption(gameFlag())
    .action(reportingDamage(importReplay));
  return replay;
}
