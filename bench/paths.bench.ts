import { readFileSync } from 'node:fs';
import { Pathfinder, parseMap } from 'lockstep-rts/spatial';
import PF from 'pathfinding';
import { dataFile, type Row, race } from './measure.ts';

const QUERIES = 20;
const RULES = { diagonalMovement: PF.DiagonalMovement.OnlyWhenNoObstacles, heuristic: PF.Heuristic.octile };

export default function paths(): Row[] {
  const file = dataFile('maps/BigGameHunters.map');
  const map = parseMap(readFileSync(file, 'utf8'));
  const rows = readFileSync(`${file}.scen`, 'utf8').trim().split('\n').slice(1);
  // The rows are in order of length, so these run from the shortest to the longest.
  const queries = Array.from({ length: QUERIES }, (_, index) => {
    const row = rows[Math.floor(((index + 0.5) * rows.length) / QUERIES)];
    return row.split(/\s+/).slice(4, 8).map(Number) as [number, number, number, number];
  });

  const grid = new PF.Grid(map.width, map.height);
  for (let y = 0; y < map.height; y++) {
    for (let x = 0; x < map.width; x++) grid.setWalkableAt(x, y, map.isOpen(x, y));
  }
  const finders = {
    JumpPointFinder: PF.JumpPointFinder(RULES),
    AStarFinder: new PF.AStarFinder(RULES),
    BiAStarFinder: new PF.BiAStarFinder(RULES),
  };
  // A search spoils its grid, so each needs a copy. Making that copy is not counted.
  const peers = Object.entries(finders).map(([name, finder]) => {
    finder.findPath(...queries[QUERIES / 2], grid.clone());
    let totalMs = 0;
    for (const query of queries) {
      const copy = grid.clone();
      const start = performance.now();
      finder.findPath(...query, copy);
      totalMs += performance.now() - start;
    }
    return { against: `pathfinding ${name}`, theirs: totalMs / QUERIES };
  });
  const best = peers.reduce((a, b) => (b.theirs < a.theirs ? b : a));

  const pathfinder = new Pathfinder(map);
  const [pathMs, flowMs] = race([
    () => {
      for (const query of queries) pathfinder.findPath(...query);
    },
    () => {
      // A change to the map drops every field.
      map.block(queries[0][0], queries[0][1]);
      map.free(queries[0][0], queries[0][1]);
      for (const query of queries) pathfinder.flow(...query);
    },
  ]).map((ms) => ms / QUERIES);

  return [
    {
      what: 'shortest path on BigGameHunters',
      unit: 'ms',
      ours: pathMs,
      ...best,
      target: 'at least 10× faster',
      charted: true,
      met: pathMs * 10 <= best.theirs,
    },
    { what: 'first step of a new flow field, same queries', unit: 'ms', ours: flowMs, ...best },
  ];
}
