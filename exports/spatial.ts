export { GridMap } from '../sim/spatial/grid-map.ts';
export { parseMap } from '../sim/spatial/map-file.ts';
export { type Path, Pathfinder } from '../sim/spatial/pathfinder.ts';
export { SpatialGrid } from '../sim/spatial/spatial-grid.ts';
export type { Point } from '../sim/spatial/steps.ts';
