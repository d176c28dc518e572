import { readFileSync } from 'node:fs';
import { Pathfinder, parseMap } from 'lockstep-rts/spatial';
import { expect, test } from 'vitest';
import { dataFile } from '../../bench/measure.ts';
import { walkFlow, walkWaypoints } from '../spatial/maps.ts';

test.each([
  ['BigGameHunters', 1790],
  ['IceFloes', 1640],
  ['darkforest', 1247],
])('paths on %s have the %i published lengths, and flows come close', (name, usable) => {
  const file = dataFile(`maps/${name}.map`);
  const map = parseMap(readFileSync(file, 'utf8'));
  const paths = new Pathfinder(map);
  const rows = readFileSync(`${file}.scen`, 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(/\s+/).slice(4).map(Number))
    .filter(([x, y, goalX, goalY]) => map.isOpen(x, y) && map.isOpen(goalX, goalY));
  expect(rows).toHaveLength(usable);
  let shortest = 0;
  let flowed = 0;
  for (const [x, y, goalX, goalY, length] of rows) {
    const miss = Math.abs(paths.findPath(x, y, goalX, goalY).length - length);
    expect(miss, `${x}, ${y} to ${goalX}, ${goalY}`).toBeLessThanOrEqual(0.01 + length * 0.0001);
    const walk = walkFlow(paths, x, y, goalX, goalY);
    expect(walk).toMatchObject({ x: goalX, y: goalY });
    expect(walkWaypoints(paths, x, y, goalX, goalY)).toEqual({ x: goalX, y: goalY });
    shortest += length;
    flowed += walk.length;
  }
  expect(flowed / shortest).toBeLessThan(1.04);
});
