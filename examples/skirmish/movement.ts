import type { Point } from 'lockstep-rts/spatial';
import type { Cache } from './cache.ts';
import { cellOf, middleOf, Task, UNITS } from './catalog.ts';
import { clamp, squared } from './numbers.ts';
import type { State } from './state.ts';

/** In cells. */
const LOOK_AHEAD = 36;
const BEATS_PER_WAYPOINT = 12;
/** Less than half a cell, so that no push carries a unit through a wall. */
const MAX_STEP = 100;
/** A unit in a crush eases off, so that a queue at a gap stays a queue. */
const BEARABLE_RESISTANCE = 450;
const CRUSH_SLOWDOWN = 4;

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

export function setGoal({ units }: State, row: number, goal: Point): void {
  const { goalX, goalY, wayBeats } = units.columns;
  goalX[row] = goal.x;
  goalY[row] = goal.y;
  wayBeats[row] = 0;
}

/** Heads for the unit's goal. Returns false if it can get no closer. */
export function steer(state: State, cache: Cache, row: number): boolean {
  const { x, y, vx, vy, goalX, goalY, wayX, wayY, wayBeats } = state.units.columns;
  const cellX = cellOf(x[row]);
  const cellY = cellOf(y[row]);
  const isNear = squared(wayX[row] - cellX, wayY[row] - cellY) <= 2;
  const facesWall = !cache.map.isOpen(cellOf(x[row] + 4 * vx[row]), cellOf(y[row] + 4 * vy[row]));
  if (wayBeats[row] === 0 || isNear || facesWall) {
    const way = waypoint(cache, cellX, cellY, goalX[row], goalY[row]);
    wayX[row] = way.x;
    wayY[row] = way.y;
    wayBeats[row] = BEATS_PER_WAYPOINT;
  }
  wayBeats[row]--;
  head(state, row, middleOf(wayX[row]) - x[row], middleOf(wayY[row]) - y[row]);
  return wayX[row] !== cellX || wayY[row] !== cellY;
}

/** A goal that is close and in sight needs no flow field. */
function waypoint({ map, paths }: Cache, x: number, y: number, goalX: number, goalY: number): Point {
  const isClose = squared(goalX - x, goalY - y) <= LOOK_AHEAD * LOOK_AHEAD;
  if (isClose && map.hasLineOfSight(x, y, goalX, goalY)) return { x: goalX, y: goalY };
  return paths.waypoint(x, y, goalX, goalY, LOOK_AHEAD);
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
    let stepX = vx[row];
    let stepY = vy[row];
    if (resistance[row] > BEARABLE_RESISTANCE) {
      stepX = (stepX / CRUSH_SLOWDOWN) | 0;
      stepY = (stepY / CRUSH_SLOWDOWN) | 0;
    }
    stepX = clamp(stepX + pushX[row], -MAX_STEP, MAX_STEP);
    stepY = clamp(stepY + pushY[row], -MAX_STEP, MAX_STEP);
    const cellX = cellOf(x[row] + stepX);
    const cellY = cellOf(y[row] + stepY);
    if (cellX !== cellOf(x[row]) && !map.isOpen(cellX, cellOf(y[row]))) stepX = 0;
    if (cellY !== cellOf(y[row]) && !map.isOpen(cellOf(x[row] + stepX), cellY)) stepY = 0;
    x[row] += stepX;
    y[row] += stepY;
    dx[row] = stepX;
    dy[row] = stepY;
  }
}
