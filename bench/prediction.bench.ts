import { observe } from '../engine/playback/observed.ts';
import { inputOf } from '../engine/protocol/log.ts';
import skirmish, { bot } from '../examples/skirmish/index.ts';
import tanks, { bot as tankBot } from '../examples/tanks/index.ts';
import { type Bot, type Game, type Match, predict } from '../exports/index.ts';
import { World } from '../sim/world.ts';
import { virtualMatch } from '../testkit/virtual-match.ts';
import { quantile, type Row } from './measure.ts';

const DEPTH = 8;
const WARM_UP_TURNS = 40;

function timed(job: () => unknown): number {
  const startedAtMs = performance.now();
  job();
  return performance.now() - startedAtMs;
}

/** After each turn of a live match, times the prediction and then the same work done by hand. */
function measure(
  name: string,
  game: Game,
  player: Bot,
  busy: object,
  turns: number,
  options?: unknown,
): Row[] {
  const samples = { rewound: [] as number[], kept: [] as number[], floor: [] as number[] };
  const watch = (match: Match): void => {
    const { playhead, source } = observe(match);
    const prediction = predict(match, { maxTurns: DEPTH, budgetMs: 60_000 });
    const world = new World(game, playhead.record);
    match.on('turn', ({ turn, commands }) => {
      const pending = source?.pending ?? [];
      const inputs = Array.from({ length: DEPTH }, (_, step) => {
        const due = pending.filter((each) => each.turn === turn + step + 1);
        return inputOf(
          due.map(({ bytes }) => ({ kind: 'command', player: 0, bytes })),
          playhead.codec,
        );
      });
      const ours = (): number => timed(() => prediction.state);
      const byHand = (): number =>
        timed(() => {
          world.restore(playhead.world.bytes, { keepCache: true });
          for (const input of inputs) world.step(input);
        });
      // Whichever goes second finds the processor's caches warm.
      const [oursMs, floorMs] = turn % 2 === 0 ? [ours(), byHand()] : [byHand(), ours()].reverse();
      if (turn < WARM_UP_TURNS || prediction.turn !== turn + DEPTH) return;
      samples[commands.some((command) => command.player === 1) ? 'rewound' : 'kept'].push(oursMs);
      samples.floor.push(floorMs);
    });
  };
  virtualMatch(game, {
    ...{ turns, options, links: { rttMs: 450 } },
    // The other player acts on two turns in three, and each of those forces a rewind.
    bot: (context) =>
      context.player === 0 ? player(context) : context.turn % 3 === 0 ? [] : [busy as never],
    onMatch: (match) => match.player === 0 && watch(match),
  });
  const [rewound, kept, theirs] = Object.values(samples).map((times) => quantile(times, 0.5));
  const floor = { unit: 'ms', against: `one restore and ${DEPTH} steps`, theirs };
  return [
    {
      what: `predict ${DEPTH} turns, ${name}`,
      ours: rewound,
      ...floor,
      target: 'at most 1.3×',
      met: rewound <= 1.3 * theirs,
    },
    { what: 'the same, after a turn that went as predicted', ours: kept, ...floor },
  ];
}

export default (): Row[] => {
  const idle = { type: 'drive', speed: 0, steer: 0, aim: 0, fire: false };
  return [
    ...measure('skirmish with 1,000 units', skirmish as Game, bot as Bot, { type: 'stop', units: [] }, 400, {
      units: 1000,
      endless: true,
    }),
    ...measure('two tanks', tanks as Game, tankBot as Bot, idle, 10_000),
  ];
};
