import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Command } from 'commander';
import { setupPayloadOf, validOptions } from '../../match/request.ts';
import { LockstepError } from '../../sim/errors.ts';
import { type MatchReport, matchReport, type PeerReport } from '../../testkit/bot-player.ts';
import { turnBar } from '../support/progress.ts';
import { printMatch } from './match-output.ts';
import { type PlanFlags, planArguments, planFrom, withPlanFlags } from './plan.ts';
import { recordTo } from './record-flag.ts';
import { serveMatch } from './transports.ts';

async function reportOf(bot: ChildProcess, seat: number): Promise<PeerReport> {
  const streams = [bot.stdout, bot.stderr].map((stream) => (stream ? text(stream) : ''));
  const [[code, signal], stdout, stderr] = await Promise.all([once(bot, 'close'), streams[0], streams[1]]);
  // The report comes last, after whatever the game itself printed.
  const last = stdout.trimEnd().split('\n').at(-1) ?? '';
  if (last.startsWith('{"turns"')) return (JSON.parse(last) as MatchReport).peers[0];
  const cause =
    stderr
      .trim()
      .split('\n')
      .at(-1)
      ?.replace(/^error: /, '') || `it ended with ${signal ?? `code ${code}`}`;
  throw new LockstepError('bot-failed', `player ${seat}: ${cause}`);
}

async function runMatch(flags: PlanFlags): Promise<void> {
  const plan = await planFrom(flags);
  // Whatever would stop every bot is found once, before any is started.
  validOptions(plan.game, setupPayloadOf(plan.options).options);
  recordTo(flags);
  const server = await serveMatch(flags.transport, flags.topology);
  const bar = turnBar(plan.turns);
  const bots = Array.from({ length: plan.players }, (_, seat) => {
    const own = [`--url=${server.url}`, '--room=match', `--seat=${seat}`, '--json'];
    if (seat === 0 && flags.record) own.push(`--record=${flags.record}`, ...(flags.force ? ['--force'] : []));
    return fork(process.argv[1], ['bot', ...own, ...planArguments(flags, plan)], { silent: true });
  });
  bots[0].on('message', (turn) => bar.update(Number(turn)));
  try {
    const peers = await Promise.all(bots.map(reportOf));
    bar.stop();
    printMatch(matchReport(peers), flags.json);
  } finally {
    bar.stop();
    for (const bot of bots) bot.kill();
    await server.close();
  }
}

export function matchCommand(): Command {
  const command = new Command('match').description(
    'play a match in real time: a relay, and a process for each bot',
  );
  return withPlanFlags(command).action(runMatch);
}
