import type { Setup } from 'lockstep-rts';
import { type GridMap, type Pathfinder, SpatialGrid } from 'lockstep-rts/spatial';
import { BUILDINGS, CELL } from './catalog.ts';
import { Crowd } from './crowd.ts';
import type { Options } from './options.ts';
import type { State } from './state.ts';
import { groundOf, pathfinderFor } from './terrain.ts';
import { Territory } from './territory.ts';

/**
 * Working memory. It may be new on any turn, or left from another turn after a rewind, so each part is
 * brought up to date from the state before it is read.
 */
export class Cache {
  /** The terrain with the buildings on it. */
  readonly map: GridMap;
  readonly paths: Pathfinder;
  readonly units: SpatialGrid;
  /** In cells. */
  readonly buildings: SpatialGrid;
  readonly territory: Territory;
  readonly crowd = new Crowd();
  /** The buildings that are blocked on the map. */
  private footprints: number[] = [];

  constructor(setup: Setup<Options>) {
    this.paths = pathfinderFor(groundOf(setup));
    this.map = this.paths.map;
    const { width, height } = this.map;
    this.units = new SpatialGrid(width * CELL, height * CELL, 2 * CELL);
    this.buildings = new SpatialGrid(width, height, 32);
    this.territory = new Territory(width, height);
  }

  updateMap({ buildings }: State): void {
    const { x, y, kind } = buildings.columns;
    const footprintOf = (row: number): number =>
      (BUILDINGS[kind[row]].radius << 24) | (y[row] << 12) | x[row];
    const before = this.footprints;
    if (before.length === buildings.size && before.every((old, row) => old === footprintOf(row))) return;
    this.footprints = Array.from({ length: buildings.size }, (_, row) => footprintOf(row));
    const standing = new Set(this.footprints);
    for (const old of before) if (!standing.has(old)) this.map.free(...boxOf(old));
    for (const footprint of standing) this.map.block(...boxOf(footprint));
  }

  updateNeighbours(state: State): void {
    const { units, buildings } = state;
    this.units.fill(units.columns.x, units.columns.y, units.size);
    this.buildings.fill(buildings.columns.x, buildings.columns.y, buildings.size);
    this.territory.update(state);
    this.crowd.update(state, this.units);
  }
}

function boxOf(footprint: number): [x: number, y: number, width: number, height: number] {
  const radius = footprint >> 24;
  return [(footprint & 4095) - radius, ((footprint >> 12) & 4095) - radius, 2 * radius + 1, 2 * radius + 1];
}
