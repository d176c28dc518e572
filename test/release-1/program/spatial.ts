import assert from 'node:assert/strict';
import { GridMap, type Path, Pathfinder, type Point, parseMap, SpatialGrid } from 'lockstep-rts/spatial';

const parsed: GridMap = parseMap('type octile\nheight 1\nwidth 3\nmap\n.@.\n');
assert.deepEqual([parsed.isOpen(0, 0), parsed.isOpen(1, 0)], [true, false]);

const map = new GridMap(8, 8);
map.block(4, 0, 1, 7);
const pathfinder = new Pathfinder(map);
const path: Path | undefined = pathfinder.findPath(0, 0, 7, 0);
const goal: Point = { x: 7, y: 0 };
assert.deepEqual(
  [path?.reachesGoal, path?.cells.at(-1), map.hasLineOfSight(0, 0, 7, 0)],
  [true, goal, false],
);
map.block(4, 7);
assert.equal(pathfinder.canReach(0, 0, goal.x, goal.y), false);

const grid = new SpatialGrid(100, 100, 10);
grid.fill([5, 50], [5, 50], 2);
assert.deepEqual(
  [grid.inRadius(6, 6, 3), grid.inBox(40, 40, 60, 60), grid.nearest(45, 45, 20)],
  [[0], [1], 1],
);
