import { readFileSync } from 'node:fs';
import { createSimulation } from 'lockstep-rts';
import type { GridMap, Point } from 'lockstep-rts/spatial';
import skirmish, { middleOf, rowsOf, type State, tagsOf, terrainOf } from '../examples/skirmish/index.ts';
import { createRandom } from '../sim/numbers/random.ts';
import { bareLoop } from './bare-loop.ts';
import { dataFile, heldBytes, quantile, type Row } from './measure.ts';

const TURNS_AN_HOUR = 72_000;
const GROUP = 100;
/** By then battles have begun. */
const WARM_UP_TURNS = 120;

/** BigGameHunters, cut down or mirrored outward, so that any number of units is as dense as 10,000 are on it. */
function mapFor(units: number): string {
  const rows = readFileSync(dataFile('maps/BigGameHunters.map'), 'utf8').trim().split('\n').slice(4);
  const side = Math.round(rows.length * Math.sqrt(units / 10_000));
  const first = Math.max(0, (rows.length - side) >> 1);
  const sources = Array.from({ length: side }, (_, index) => {
    const folded = (first + index) % (2 * rows.length);
    return Math.min(folded, 2 * rows.length - 1 - folded);
  });
  const cells = sources.map((y) => sources.map((x) => rows[y][x]).join(''));
  return ['type octile', `height ${side}`, `width ${side}`, 'map', ...cells].join('\n');
}

/** An endless match that the computer plays for every seat. */
function start(units: number, players: number, map?: string) {
  const vacant = Array.from({ length: players }, (_, seat) => seat);
  return createSimulation(skirmish, { players, vacant, options: { units, map, endless: true } });
}

/** Stands the armies in squares of a group each, all over the map, so that they meet without a long march. */
function deploy({ units }: State, terrain: GridMap): void {
  const side = Math.sqrt(GROUP);
  const squares: Point[][] = [];
  for (let top = 0; top < terrain.height; top += side) {
    for (let left = 0; left < terrain.width; left += side) {
      const cells = Array.from({ length: GROUP }, (_, at) => ({
        x: left + (at % side),
        y: top + Math.floor(at / side),
      }));
      if (cells.every(({ x, y }) => terrain.isOpen(x, y))) squares.push(cells);
    }
  }
  createRandom(1).shuffle(squares);
  for (let row = 0; row < units.size; row++) {
    const { x, y } = squares[Math.floor(row / GROUP)][row % GROUP];
    units.set(units.ids[row], { x: middleOf(x), y: middleOf(y) });
  }
}

function battle(units: number, players: number, turns: number) {
  const simulation = start(units, players, mapFor(units));
  const { state } = simulation;
  deploy(state, terrainOf(simulation.setup));
  const bare = bareLoop(state);
  const turnMs: number[] = [];
  const bareMs: number[] = [];
  let shots = 0;
  for (let turn = 0; turn < WARM_UP_TURNS + turns; turn++) {
    // Besides what the computer orders, every turn sends a group to a cell that has no flow field yet.
    const player = turn % players;
    const own = tagsOf(state.units, rowsOf(state.units, player));
    const first = (Math.floor(turn / players) * GROUP) % Math.max(1, own.length - GROUP);
    const goal = { x: (turn * 193) % state.width, y: (turn * 317 + (turn >> 3)) % state.height };
    const order = { type: 'attack', player, units: own.slice(first, first + GROUP), ...goal } as const;
    const began = performance.now();
    // A step takes the snapshot and its hash too.
    const effects = simulation.step([order]);
    const stepped = performance.now();
    if (turn < WARM_UP_TURNS - 20) continue;
    bare();
    if (turn < WARM_UP_TURNS) continue;
    bareMs.push(performance.now() - stepped);
    turnMs.push(stepped - began);
    shots += effects.filter((effect) => effect.type === 'shot').length;
  }
  const load = `${units.toLocaleString('en')} units, ${Math.round(shots / turns)} blows a turn`;
  return { load, median: quantile(turnMs, 0.5), p99: quantile(turnMs, 0.99), bare: quantile(bareMs, 0.5) };
}

function memory(): Row {
  const simulation = start(200, 2);
  const megabytesAt = (turn: number): number => {
    while (simulation.turn < turn) simulation.step();
    return heldBytes() / 1e6;
  };
  // By ten minutes both sides have reached their limit of units.
  const theirs = megabytesAt(TURNS_AN_HOUR / 6);
  const ours = megabytesAt(TURNS_AN_HOUR);
  const what = `memory after an hour of turns, ${simulation.state.units.size} units`;
  const target = 'at most 2 MB more';
  return { what, unit: 'MB', ours, against: 'after ten minutes', theirs, target, met: ours <= theirs + 2 };
}

export default function units(): Row[] {
  const large = battle(10_000, 6, 600);
  const small = battle(1000, 2, 1000);
  const huge = battle(100_000, 60, 60);
  const row = (what: string, ours: number, against: string, theirs: number, times?: number): Row => ({
    what,
    unit: 'ms',
    ours,
    against,
    theirs,
    charted: what.startsWith('median'),
    ...(times && { target: `at most ${times}×`, met: ours <= times * theirs }),
  });
  return [
    row(`median turn, ${small.load}`, small.median, 'bare loop', small.bare),
    row(`median turn, ${large.load}`, large.median, 'bare loop', large.bare, 3),
    row(`p99 turn, ${large.load}`, large.p99, 'bare loop', large.bare, 8),
    row(`median turn, ${huge.load}`, huge.median, 'bare loop', huge.bare),
    row('the same, against a tenth of the units', huge.median, '10,000 units', large.median, 15),
    memory(),
  ];
}
