import { Command } from 'commander';
import { joinMatch } from '../../match/join.ts';
import type { Match } from '../../match/match.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';
import { matchReport, playBot } from '../../testkit/bot-player.ts';
import { wholeIn } from '../support/flags.ts';
import { turnBar } from '../support/progress.ts';
import { printMatch } from './match-output.ts';
import { type PlanFlags, planFrom, withPlanFlags } from './plan.ts';
import { recordTo } from './record-flag.ts';
import { transportFor } from './transports.ts';

interface BotFlags extends PlanFlags {
  readonly url: string;
  readonly room: string;
  readonly seat?: number;
  readonly token?: string;
}

const PROGRESS_TURNS = 10;

async function runBot(flags: BotFlags): Promise<void> {
  // Started by `match`, it must not outlive its parent.
  process.once('disconnect', () => process.exit());
  process.channel?.unref();
  const { game, bot, ...plan } = await planFrom(flags);
  const { room, seat, token } = flags;
  const startRecording = recordTo(flags);
  const transport = await transportFor(flags.transport, flags.topology, flags.url, seat);
  // Only what was asked for is compared with the room.
  const seed = flags.seed === undefined && !process.send ? undefined : plan.seed;
  const match: Match = await joinMatch(game, {
    ...plan,
    transport,
    room,
    seat,
    token,
    seed,
    lateness: flags.lateness,
  });
  const report = playBot(match, bot, transport.clock, plan);
  const finishRecording = startRecording(match);
  const bar = turnBar(plan.turns);
  match.on('turn', ({ turn }) => {
    bar.update(turn);
    if (turn % PROGRESS_TURNS === 0 && process.connected) process.send?.(turn);
  });
  const leave = (): void => match.leave();
  process.once('SIGINT', leave).once('SIGTERM', leave);
  await new Promise((resolve) => match.on('end', resolve));
  bar.stop();
  finishRecording();
  printMatch(matchReport([report()]), flags.json);
  match.dispose();
}

export function botCommand(): Command {
  const command = new Command('bot')
    .description('play one seat on a running relay, without a screen')
    .requiredOption('--url <url>', 'the relay, such as ws://localhost:8080')
    .requiredOption('--room <name>', 'the room to join or create')
    .option('--seat <n>', 'the seat to take (default: the lowest free one)', wholeIn(0, MAX_PLAYERS - 1))
    .option('--token <jwt>', 'a join token, if the relay asks for one');
  return withPlanFlags(command).action(runBot);
}
