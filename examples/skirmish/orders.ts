import type { Point } from 'lockstep-rts/spatial';
import { canBuild, cellsFrom, doorOf } from './buildings.ts';
import type { Cache } from './cache.ts';
import {
  BUILDINGS,
  Building,
  cellOf,
  MAX_BUILDINGS,
  MAX_QUEUE,
  middleOf,
  Task,
  UNITS,
  Unit,
} from './catalog.ts';
import type { Order } from './commands.ts';
import type { Context } from './context.ts';
import { rest, setGoal, steer } from './movement.ts';
import { addBuilding, packQueue, queueOf, rowsOf, type State } from './state.ts';
import { assign, nearestMine } from './work.ts';

export function obey(state: State, context: Context, player: number, order: Order): void {
  const { units, buildings } = state;
  const { cache } = context;
  if (order.type === 'surrender') {
    if (!context.setup.options.endless)
      for (const row of rowsOf(buildings, player)) buildings.columns.hp[row] = 0;
    return;
  }
  // The engine vouches for `player`. Only that player's rows are looked at, so nobody orders another's.
  const [table, tags] =
    'units' in order ? [units, new Set(order.units)] : [buildings, new Set(order.buildings)];
  const rows = rowsOf(table, player).filter((row) => tags.has(table.columns.tag[row]));
  const workers = (): number[] => rows.filter((row) => units.columns.kind[row] === Unit.worker);

  switch (order.type) {
    case 'move':
    case 'attack':
      send(state, cache, rows, Task[order.type], order);
      break;
    case 'stop':
      for (const row of rows) rest(state, row);
      break;
    case 'gather': {
      const mine = nearestMine(state, order.x, order.y);
      if (mine >= 0) for (const row of workers()) assign(state, cache, row, Task.gather, mine);
      break;
    }
    case 'build': {
      const site = workers().length > 0 ? siteFor(state, context, player, Building[order.kind], order) : -1;
      if (site >= 0) for (const row of workers()) assign(state, cache, row, Task.build, site);
      break;
    }
    case 'train':
      for (const row of rows) enqueue(state, context, row, Unit[order.kind]);
      break;
    case 'rally':
      for (const row of rows) buildings.set(buildings.ids[row], { rallyX: order.x, rallyY: order.y });
      break;
  }
}

/** Sends a group to one cell, so that all of it shares one flow field. */
export function send(state: State, cache: Cache, rows: readonly number[], job: number, to: Point): void {
  const { x, y, task, spread } = state.units.columns;
  let goal: Point | undefined;
  for (const row of rows) {
    const cellX = cellOf(x[row]);
    const cellY = cellOf(y[row]);
    goal ??= cache.paths.nearestReachable(cellX, cellY, to.x, to.y);
    if (!goal) continue;
    task[row] = job;
    setGoal(state, row, goal);
    spread[row] = 2 + Math.floor(0.35 * Math.sqrt(rows.length));
    // At once, and not on its next beat: the player has waited for the network already.
    steer(state, cache, row);
  }
}

/** The row of the player's unfinished building on that cell, or else of a new one, or -1. */
function siteFor(state: State, context: Context, player: number, kind: number, { x, y }: Point): number {
  const own = rowsOf(state.buildings, player);
  const begun = own.find(
    (row) => state.buildings.columns.workLeft[row] > 0 && cellsFrom(state, row, x, y) <= 0,
  );
  if (begun !== undefined) return begun;
  if (!canBuild(context.cache.map, state, kind, x, y)) {
    context.emit({ type: 'refused', owner: player, reason: 'place' });
    return -1;
  }
  if (!buy(state, context, player, BUILDINGS[kind].cost, own.length < MAX_BUILDINGS)) return -1;
  const site = addBuilding(state, player, kind, x, y, BUILDINGS[kind].work);
  context.cache.updateMap(state);
  clearSite(state, site);
  return site;
}

function clearSite(state: State, site: number): void {
  const { x, y } = state.units.columns;
  for (let row = 0; row < state.units.size; row++) {
    if (cellsFrom(state, site, cellOf(x[row]), cellOf(y[row])) > 0) continue;
    const door = doorOf(state, site, cellOf(x[row]), cellOf(y[row]));
    x[row] = middleOf(door.x);
    y[row] = middleOf(door.y);
  }
}

function enqueue(state: State, context: Context, row: number, unit: number): void {
  const { owner, kind, workLeft, queue } = state.buildings.columns;
  if (kind[row] !== UNITS[unit].from || workLeft[row] > 0) return;
  const waiting = queueOf(queue[row]);
  if (buy(state, context, owner[row], UNITS[unit].cost, waiting.length < MAX_QUEUE)) {
    queue[row] = packQueue([...waiting, unit]);
  }
}

function buy(state: State, context: Context, owner: number, cost: number, hasRoom: boolean): boolean {
  const allowed = hasRoom && state.players[owner].gold >= cost;
  if (allowed) state.players[owner].gold -= cost;
  else context.emit({ type: 'refused', owner, reason: hasRoom ? 'gold' : 'limit' });
  return allowed;
}
