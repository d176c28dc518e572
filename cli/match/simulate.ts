import { Command, InvalidArgumentError, Option } from 'commander';
import type { Match } from '../../match/match.ts';
import { prepare } from '../../match/prepare.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { LinkConditions } from '../../testkit/network/virtual-path.ts';
import { playVirtually } from '../../testkit/virtual-match.ts';
import { numberIn, wholeIn } from '../support/flags.ts';
import { turnBar } from '../support/progress.ts';
import { readLatencyTrace } from './latency-trace.ts';
import { printMatch } from './match-output.ts';
import { type PlanFlags, planFrom, withPlanFlags } from './plan.ts';
import { recordTo } from './record-flag.ts';
import { wiringFor } from './transports.ts';

interface SimulateFlags extends PlanFlags {
  readonly rtt?: readonly number[];
  readonly jitter?: number;
  readonly loss?: number;
  readonly burst?: number;
  readonly burstMs?: number;
  readonly trace?: ReadonlyMap<number, string>;
}

const MAX_RTT_MS = 6000;

function addTrace(text: string, earlier: ReadonlyMap<number, string> = new Map()): Map<number, string> {
  const [, player, file] = /^(\d+)=(.+)$/s.exec(text) ?? [];
  if (!file) throw new InvalidArgumentError('It must be PLAYER=FILE, such as 0=trace.csv.');
  return new Map([...earlier, [Number(player), file]]);
}

function linksFrom(
  { rtt = [0], jitter, loss, burst, burstMs, trace = new Map() }: SimulateFlags,
  players: number,
): LinkConditions[] {
  if (rtt.length !== 1 && rtt.length !== players) {
    throw new LockstepError(
      'bad-argument',
      `--rtt has ${rtt.length} values; give one, or one for each of the ${players} players`,
    );
  }
  const stray = [...trace.keys()].find((player) => player >= players);
  if (stray !== undefined)
    throw new LockstepError(
      'bad-argument',
      `--trace names player ${stray}, but the seats are 0 to ${players - 1}`,
    );
  return Array.from({ length: players }, (_, player) => {
    const file = trace.get(player);
    return file
      ? { trace: readLatencyTrace(file) }
      : { rttMs: rtt[player] ?? rtt[0], jitterMs: jitter, loss, burst, burstMs };
  });
}

async function runSimulation(flags: SimulateFlags): Promise<void> {
  const manyRtts = flags.rtt && flags.rtt.length > 1 ? flags.rtt.length : undefined;
  const { game, ...plan } = await planFrom({ ...flags, players: flags.players ?? manyRtts });
  const links = linksFrom(flags, plan.players);
  const startRecording = recordTo(flags, flags.trace?.values());
  await prepare(game, plan);
  const matches: Match[] = [];
  let finishRecording: (() => unknown) | undefined;
  const bar = turnBar(plan.turns);
  const onMatch = (match: Match): void => {
    matches.push(match);
    if (match.player !== 0) return;
    finishRecording = startRecording(match);
    match.on('turn', ({ turn }) => bar.update(turn));
  };
  try {
    const report = playVirtually(
      game,
      { ...plan, links, onMatch },
      wiringFor(flags.transport, flags.topology),
    );
    bar.stop();
    finishRecording?.();
    printMatch(report, flags.json);
  } finally {
    bar.stop();
    for (const match of matches) match.dispose();
  }
}

export function simulateCommand(): Command {
  const command = new Command('simulate').description('play the same match on a virtual clock and network');
  return withPlanFlags(command)
    .option('--rtt <ms,...>', 'the round trip: one value, or one for each player', (text) =>
      text.split(',').map(numberIn(0, MAX_RTT_MS)),
    )
    .option('--jitter <ms>', 'each packet takes up to this much more or less', numberIn(0, MAX_RTT_MS))
    .option('--loss <share>', 'the share of packets lost each way, such as 0.25', numberIn(0, 0.9))
    .option(
      '--burst <packets>',
      'the mean length of a run of losses (default: independent)',
      numberIn(1, 1000),
    )
    .addOption(
      new Option('--burst-ms <ms>', 'losses come as outages of this length')
        .argParser(wholeIn(1, 60_000))
        .conflicts('burst'),
    )
    .option(
      '--trace <player=file>',
      "a latency trace (CSV) in place of that player's link; repeatable",
      addTrace,
    )
    .action(runSimulation);
}
