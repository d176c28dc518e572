import { clamp } from './buildings.ts';
import type { Cache } from './cache.ts';
import { CELL, cellOf, middleOf, Task, UNITS } from './catalog.ts';
import type { State } from './state.ts';

/** Within this many cells, a unit that can see its goal walks straight at it. */
const STRAIGHT_CELLS = 32;
/** Less than half a cell, so that no push carries a unit through a wall. */
const MAX_STEP = 100;
/** A unit that is held up eases off, from all of its pace down to a part, so that queues do not crush. */
const FULL_PACE = 256;
const LEAST_PACE = 64;

export function stand({ units }: State, row: number): void {
  units.columns.vx[row] = 0;
  units.columns.vy[row] = 0;
}

export function rest(state: State, row: number): void {
  state.units.columns.task[row] = Task.idle;
  stand(state, row);
}

/** Sets off at full speed in a direction. */
export function head({ units }: State, row: number, dx: number, dy: number): void {
  const { vx, vy, kind } = units.columns;
  const scale = UNITS[kind[row]].speed / Math.max(1, Math.sqrt(dx * dx + dy * dy));
  vx[row] = (dx * scale) | 0;
  vy[row] = (dy * scale) | 0;
}

/** Heads for the unit's goal. Returns false if it can get no closer. */
export function steer(state: State, { map, paths }: Cache, row: number): boolean {
  const { x, y, goalX, goalY } = state.units.columns;
  const cellX = cellOf(x[row]);
  const cellY = cellOf(y[row]);
  const cells = Math.max(Math.abs(goalX[row] - cellX), Math.abs(goalY[row] - cellY));
  if (cells <= STRAIGHT_CELLS && map.hasLineOfSight(cellX, cellY, goalX[row], goalY[row])) {
    head(state, row, middleOf(goalX[row]) - x[row], middleOf(goalY[row]) - y[row]);
    return cells > 0;
  }
  const step = paths.flow(cellX, cellY, goalX[row], goalY[row]);
  head(state, row, step.x * CELL, step.y * CELL);
  return step.x !== 0 || step.y !== 0;
}

/** One beat of a march. The first to arrive stops on the goal, and the others as they meet those who have. */
export function march(state: State, cache: Cache, row: number): void {
  const { x, y, goalX, goalY, spread } = state.units.columns;
  const dx = goalX[row] - cellOf(x[row]);
  const dy = goalY[row] - cellOf(y[row]);
  const joinsGroup = cache.crowd.touchesIdle[row] === 1 && dx * dx + dy * dy <= spread[row] * spread[row];
  if (joinsGroup || !steer(state, cache, row)) rest(state, row);
}

/** Moves every unit by its own will and the push of the crowd, sliding along walls. */
export function moveUnits({ units }: State, { map, crowd }: Cache): void {
  const { x, y, dx, dy, vx, vy } = units.columns;
  const { pushX, pushY, resistance } = crowd;
  for (let row = 0, size = units.size; row < size; row++) {
    const pace = Math.max(LEAST_PACE, FULL_PACE - resistance[row]);
    let stepX = clamp((((vx[row] * pace) / FULL_PACE) | 0) + pushX[row], -MAX_STEP, MAX_STEP);
    let stepY = clamp((((vy[row] * pace) / FULL_PACE) | 0) + pushY[row], -MAX_STEP, MAX_STEP);
    if (!map.isOpen(cellOf(x[row] + stepX), cellOf(y[row]))) stepX = 0;
    if (!map.isOpen(cellOf(x[row] + stepX), cellOf(y[row] + stepY))) stepY = 0;
    x[row] += stepX;
    y[row] += stepY;
    dx[row] = stepX;
    dy[row] = stepY;
  }
}
