import type { GridMap, Point } from 'lockstep-rts/spatial';
import { BUILDINGS } from './catalog.ts';
import { clamp, squared } from './numbers.ts';
import { isClear } from './places.ts';
import type { State } from './state.ts';

/** A building needs a ring of open cells round it, so that none can close a way or wall a unit in. */
export function canBuild(terrain: GridMap, state: State, kind: number, x: number, y: number): boolean {
  const ring = BUILDINGS[kind].radius + 1;
  for (let row = 0; row < state.buildings.size; row++) if (cellsFrom(state, row, x, y) <= ring) return false;
  return isClear(terrain, x, y, ring);
}

/** How many steps a cell is from a building: 1 if it touches it, and less if it is under it. */
export function cellsFrom({ buildings }: State, row: number, cellX: number, cellY: number): number {
  const { x, y, kind } = buildings.columns;
  return Math.max(Math.abs(cellX - x[row]), Math.abs(cellY - y[row])) - BUILDINGS[kind[row]].radius;
}

/** The cell of the ring round a building that is nearest to a cell. */
export function doorOf(state: State, row: number, cellX: number, cellY: number): Point {
  const { x, y, kind } = state.buildings.columns;
  const ring = BUILDINGS[kind[row]].radius + 1;
  const doorX = clamp(cellX, x[row] - ring, x[row] + ring);
  const doorY = clamp(cellY, y[row] - ring, y[row] + ring);
  if (cellsFrom(state, row, doorX, doorY) > 0) return { x: doorX, y: doorY };
  return { x: doorX, y: doorY < y[row] ? y[row] - ring : y[row] + ring };
}

/** The row of the nearest building that `matches`, however far, or -1. */
export function nearestBuilding(
  state: State,
  cellX: number,
  cellY: number,
  matches: (row: number) => boolean,
): number {
  const { x, y } = state.buildings.columns;
  let best = -1;
  let least = Infinity;
  for (let row = 0; row < state.buildings.size; row++) {
    const distance = squared(x[row] - cellX, y[row] - cellY);
    if (distance >= least || !matches(row)) continue;
    best = row;
    least = distance;
  }
  return best;
}
