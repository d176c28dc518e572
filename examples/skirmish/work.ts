import { cellsFrom, doorOf, nearestBuilding } from './buildings.ts';
import type { Cache } from './cache.ts';
import { Building, cellOf, FULL_CARGO, HP_PER_WORK, middleOf, Task } from './catalog.ts';
import type { Context } from './context.ts';
import { rest, setGoal, stand, steer } from './movement.ts';
import type { State } from './state.ts';

/** Sends a worker to gather at a mine, or to build at a site. */
export function assign(state: State, cache: Cache, row: number, job: number, building: number): void {
  const { task, site, wayBeats } = state.units.columns;
  wayBeats[row] = 0;
  task[row] = job;
  site[row] = state.buildings.ids[building];
  walkTo(state, cache, row, building);
}

export function nearestMine(state: State, cellX: number, cellY: number): number {
  return nearestBuilding(state, cellX, cellY, (row) => state.buildings.columns.kind[row] === Building.mine);
}

export function gather(state: State, { cache }: Context, row: number): void {
  const { task, cargo, site } = state.units.columns;
  if (cargo[row] === FULL_CARGO) task[row] = Task.deliver;
  else if (walkTo(state, cache, row, state.buildings.rowOf(site[row]))) cargo[row]++;
}

export function deliver(state: State, { cache }: Context, row: number): void {
  const { x, y, owner, task, cargo } = state.units.columns;
  const buildings = state.buildings.columns;
  const base = nearestBuilding(
    state,
    cellOf(x[row]),
    cellOf(y[row]),
    (other) =>
      buildings.owner[other] === owner[row] &&
      buildings.kind[other] === Building.base &&
      buildings.workLeft[other] === 0,
  );
  if (!walkTo(state, cache, row, base)) return;
  state.players[owner[row]].gold += cargo[row];
  cargo[row] = 0;
  task[row] = Task.gather;
}

export function build(state: State, context: Context, row: number): void {
  const { x, y, owner, kind, hp, workLeft } = state.buildings.columns;
  const site = state.buildings.rowOf(state.units.columns.site[row]);
  if (site >= 0 && workLeft[site] === 0) rest(state, row);
  else if (walkTo(state, context.cache, row, site)) {
    if (hp[site] > 0) hp[site] += HP_PER_WORK;
    if (--workLeft[site] > 0) return;
    context.emit({
      type: 'built',
      owner: owner[site],
      kind: kind[site],
      x: middleOf(x[site]),
      y: middleOf(y[site]),
    });
  }
}

/** Returns true once the worker stands at the building. It gives up if that is gone or out of reach. */
function walkTo(state: State, cache: Cache, row: number, building: number): boolean {
  const { x, y, goalX, goalY } = state.units.columns;
  const cellX = cellOf(x[row]);
  const cellY = cellOf(y[row]);
  if (building >= 0) {
    if (cellsFrom(state, building, cellX, cellY) <= 1) {
      stand(state, row);
      return true;
    }
    // It keeps to one door, since the nearest can change back and forth on the way round an obstacle.
    if (cellsFrom(state, building, goalX[row], goalY[row]) !== 1) {
      setGoal(state, row, doorOf(state, building, cellX, cellY));
    }
    if (steer(state, cache, row)) return false;
  }
  rest(state, row);
  return false;
}
