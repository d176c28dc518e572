import { createHash } from 'node:crypto';
import { GridMap, Pathfinder, parseMap } from 'lockstep-rts/spatial';
import { expect, test } from 'vitest';
import { createRandom } from '../../sim/numbers/random.ts';
import {
  canStep,
  distancesFrom,
  mapText,
  randomCell,
  randomMap,
  scribble,
  walkFlow,
  walkWaypoints,
} from './maps.ts';

test('paths are shortest, and paths, flows and waypoints all end at the nearest reachable cell', () => {
  const random = createRandom('paths');
  const seen = { reached: 0, cutOff: 0 };
  for (let round = 0; round < 150; round++) {
    const map = randomMap(random);
    const paths = new Pathfinder(map);
    const [x, y] = randomCell(map, random);
    map.free(x, y);
    const lengths = distancesFrom(map, x, y);
    for (let query = 0; query < 8; query++) {
      const [goalX, goalY] = randomCell(map, random);
      const gap = (cell) => ((cell % map.width) - goalX) ** 2 + (Math.floor(cell / map.width) - goalY) ** 2;
      const best = [...lengths.keys()]
        .filter((cell) => lengths[cell] < Infinity)
        .reduce((a, b) => (gap(b) < gap(a) ? b : a));
      const end = { x: best % map.width, y: Math.floor(best / map.width) };

      const { cells, length, reachesGoal } = paths.findPath(x, y, goalX, goalY);
      expect([cells[0], cells.at(-1)]).toEqual([{ x, y }, end]);
      expect(length).toBeCloseTo(lengths[best], 6);
      const isLegal = (to, from) =>
        Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y)) === 1 &&
        canStep(map, from.x, from.y, to.x - from.x, to.y - from.y);
      expect(cells.slice(1).every((to, index) => isLegal(to, cells[index]))).toBe(true);
      expect([reachesGoal, paths.canReach(x, y, goalX, goalY)]).toEqual([gap(best) === 0, gap(best) === 0]);
      expect(walkFlow(paths, x, y, goalX, goalY)).toMatchObject(end);
      expect(walkWaypoints(paths, x, y, goalX, goalY)).toEqual(end);
      seen[reachesGoal ? 'reached' : 'cutOff']++;
    }
  }
  expect(Math.min(seen.reached, seen.cutOff)).toBeGreaterThan(200);
});

test('a warm pathfinder answers as a new one does, while cells are blocked and freed', () => {
  const random = createRandom('warm');
  for (let round = 0; round < 12; round++) {
    const map = round % 2 ? randomMap(random) : new GridMap(100, 90);
    const warm = new Pathfinder(map);
    const goals = Array.from({ length: 3 }, () => randomCell(map, random));
    for (let change = 0; change < 25; change++) {
      for (let count = random.int(1, 2); count > 0; count--) scribble(map, random, random.chance(0.3));
      if (random.chance(0.2)) map[random.pick(['block', 'free'])](...random.pick(goals));
      const queries = Array.from({ length: 12 }, () => [...randomCell(map, random), ...random.pick(goals)]);
      const ask = (paths) => (query) => [
        paths.findPath(...query),
        walkFlow(paths, ...query),
        paths.waypoint(...query),
      ];
      // Asked in the opposite order, so that the searches are paused at other places.
      const cold = queries
        .toReversed()
        .map(ask(new Pathfinder(map)))
        .reverse();
      expect(JSON.stringify(queries.map(ask(warm)))).toBe(JSON.stringify(cold));
    }
  }
});

test('more goals than the cache holds change no answer', () => {
  const random = createRandom('many');
  const map = new GridMap(64, 64);
  for (let count = 0; count < 30; count++) scribble(map, random);
  map.free(5, 5);
  const paths = new Pathfinder(map);
  const all = () => Array.from({ length: 64 * 64 }, (_, cell) => paths.flow(5, 5, cell % 64, cell >> 6));
  const first = all();
  expect(new Set(first).size).toBeGreaterThan(3);
  expect(all()).toEqual(first);
});

test('a blocked start has no way, a goal off the map is its edge, and a fraction is refused', () => {
  const paths = new Pathfinder(parseMap(mapText(['@..', '...'])));
  expect(paths.findPath(0, 0, 2, 1)).toBeUndefined();
  expect(paths.nearestReachable(-1, 0, 2, 1)).toBeUndefined();
  expect(paths.flow(0, 0, 2, 1)).toEqual({ x: 0, y: 0 });
  expect(paths.findPath(0, 1, 99, 1)).toMatchObject({ length: 2, reachesGoal: false });
  expect(() => paths.flow(1.5, 0, 2, 1)).toThrow('cells have whole coordinates, not (1.5, 0) and (2, 1)');
  expect(() => paths.waypoint(1, 0, 2, 1, 257)).toThrow('lookAhead must be a whole number from 1 to 256');
});

// Stored replays depend on every tie. This code produced the digest; it must never change.
test('golden routes', () => {
  const random = createRandom('golden');
  const digest = createHash('sha256');
  for (let round = 0; round < 40; round++) {
    const paths = new Pathfinder(randomMap(random));
    for (let count = 0; count < 25; count++) {
      const query = [...randomCell(paths.map, random), ...randomCell(paths.map, random)] as const;
      digest.update(
        JSON.stringify([paths.findPath(...query), paths.flow(...query), paths.waypoint(...query)]),
      );
    }
  }
  expect(digest.digest('hex').slice(0, 16)).toMatchInlineSnapshot(`"8c9d634bdc17ee52"`);
});
