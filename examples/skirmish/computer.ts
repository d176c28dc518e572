import type { Random } from 'lockstep-rts';
import type { Point } from 'lockstep-rts/spatial';
import { nearestBuilding } from './buildings.ts';
import {
  BUILDINGS,
  Building,
  cellOf,
  MAX_UNITS_PER_ORDER,
  NOBODY,
  Task,
  UNIT_NAMES,
  UNITS,
  Unit,
} from './catalog.ts';
import type { Order } from './commands.ts';
import { clamp } from './numbers.ts';
import { rowsOf, type State, tagsOf } from './state.ts';

/** About three orders a second, as people send. */
const TURNS_PER_ORDER = 7;
const WORKERS_WANTED = 14;
const MAX_BARRACKS = 6;
const SMALLEST_WAVE = 12;
const GUARDED_CELLS = 20;

/** What the computer knows when it decides. The lists are of its own rows. */
interface Situation {
  readonly state: State;
  readonly player: number;
  readonly random: Random;
  readonly gold: number;
  readonly home: Point;
  readonly workers: number[];
  readonly fighters: number[];
  readonly buildings: number[];
}

/** Plays a seat. It remembers nothing and changes nothing, so it serves inside the rules and as a bot. */
export function think(context: { state: State; turn: number; player: number; random: Random }): Order[] {
  const { state, turn, player, random } = context;
  const { gold, homeX, homeY, defeated } = state.players[player];
  if (defeated || (turn + player) % TURNS_PER_ORDER !== 0) return [];
  const { kind } = state.units.columns;
  const own = rowsOf(state.units, player);
  const situation = {
    state,
    player,
    random,
    gold,
    home: { x: homeX, y: homeY },
    workers: own.filter((row) => kind[row] === Unit.worker),
    fighters: own.filter((row) => kind[row] !== Unit.worker),
    buildings: rowsOf(state.buildings, player),
  };
  // In any order, so that a wish which keeps failing does not starve the others.
  for (const concern of random.shuffle([employ, construct, train, defend, invade])) {
    const order = concern(situation);
    if (order) return [order];
  }
  return [
    { type: 'rally', buildings: tagsOf(state.buildings, barracksOf(situation)), ...nearHome(situation, 10) },
  ];
}

function employ(situation: Situation): Order | undefined {
  const { state, workers, home } = situation;
  const idle = idleOf(state, workers);
  return idle.length > 0 ? { type: 'gather', units: group(state, idle), ...home } : undefined;
}

function construct(situation: Situation): Order | undefined {
  const { state, workers, buildings, gold, random } = situation;
  const { x, y, workLeft } = state.buildings.columns;
  if (workers.length === 0 || workers.some((row) => state.units.columns.task[row] === Task.build)) return;
  const site = buildings.find((row) => workLeft[row] > 0);
  const count = barracksOf(situation).length;
  // Gold that piles up is the sign that more barracks are needed.
  const wanted = count < MAX_BARRACKS && gold >= BUILDINGS[Building.barracks].cost + 50 * count;
  if (site === undefined && !wanted) return;
  const place = site === undefined ? nearHome(situation, 14) : { x: x[site], y: y[site] };
  return { type: 'build', units: group(state, [random.pick(workers)]), kind: 'barracks', ...place };
}

function train(situation: Situation): Order | undefined {
  const { state, workers, buildings, gold, random } = situation;
  const { kind, queue, workLeft } = state.buildings.columns;
  const saving = workers.length > 0 && barracksOf(situation).length === 0;
  const fighter = random.int(Unit.soldier, Unit.knight);
  for (const unit of workers.length < WORKERS_WANTED ? [Unit.worker, fighter] : [fighter]) {
    const free = buildings.find((row) => kind[row] === UNITS[unit].from && !queue[row] && !workLeft[row]);
    if (free === undefined || saving || gold < UNITS[unit].cost) continue;
    return { type: 'train', buildings: tagsOf(state.buildings, [free]), kind: UNIT_NAMES[unit] };
  }
}

function defend({ state, player, fighters, home, random }: Situation): Order | undefined {
  // Like a person, it takes a second or so to notice.
  if (!random.chance(0.3)) return;
  const { x, y, owner } = state.units.columns;
  const isHome = (row: number): boolean =>
    Math.abs(cellOf(x[row]) - home.x) <= GUARDED_CELLS && Math.abs(cellOf(y[row]) - home.y) <= GUARDED_CELLS;
  const guards = idleOf(state, fighters).filter(isHome);
  for (let row = 0; guards.length > 0 && row < state.units.size; row++) {
    if (owner[row] === player || !isHome(row)) continue;
    return { type: 'attack', units: group(state, guards), x: cellOf(x[row]), y: cellOf(y[row]) };
  }
}

/** It knows where the enemy's buildings are. Given only a view, it makes for an enemy's home. */
function invade({ state, player, fighters, random }: Situation): Order | undefined {
  const idle = idleOf(state, fighters);
  if (idle.length < SMALLEST_WAVE + random.int(0, SMALLEST_WAVE)) return;
  const { x, y, owner } = state.buildings.columns;
  const from = state.units.columns;
  const isEnemy = (row: number): boolean => owner[row] !== player && owner[row] !== NOBODY;
  const target = nearestBuilding(state, cellOf(from.x[idle[0]]), cellOf(from.y[idle[0]]), isEnemy);
  if (target >= 0) return { type: 'attack', units: group(state, idle), x: x[target], y: y[target] };
  const enemy = state.players.find((other, seat) => seat !== player && !other.defeated);
  return enemy && { type: 'attack', units: group(state, idle), x: enemy.homeX, y: enemy.homeY };
}

function barracksOf({ state, buildings }: Situation): number[] {
  return buildings.filter((row) => state.buildings.columns.kind[row] === Building.barracks);
}

function idleOf({ units }: State, rows: readonly number[]): number[] {
  return rows.filter((row) => units.columns.task[row] === Task.idle);
}

function group({ units }: State, rows: readonly number[]): number[] {
  return tagsOf(units, rows.slice(0, MAX_UNITS_PER_ORDER));
}

function nearHome({ state, home, random }: Situation, cells: number): Point {
  return {
    x: clamp(home.x + random.int(-cells, cells), 0, state.width - 1),
    y: clamp(home.y + random.int(-cells, cells), 0, state.height - 1),
  };
}
