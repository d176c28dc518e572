import fc from 'fast-check';
import { SpatialGrid } from 'lockstep-rts/spatial';
import { expect, test } from 'vitest';

const coordinate = fc.integer({ min: -10, max: 50 });
const point = fc.tuple(coordinate, coordinate);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

test('every query agrees with looking at every point, on the grid and off it', () => {
  const points = fc.array(point, { maxLength: 80, size: 'max' });
  const sizes = fc.tuple(
    fc.integer({ min: 1, max: 50 }),
    fc.integer({ min: 0, max: 30 }),
    fc.constantFrom(1, 65536),
  );
  fc.assert(
    fc.property(points, points, point, sizes, (earlier, given, place, [bucket, cells, scale]) => {
      const grid = new SpatialGrid(40 * scale, 30 * scale, bucket * scale);
      const [xs, ys] = [0, 1].map((axis) => given.map((each) => each[axis] * scale));
      const [x, y, radius] = [...place, cells].map((value) => value * scale);
      grid.fill(
        earlier.map(([first]) => first),
        earlier.map(([, second]) => second),
        earlier.length,
      );
      grid.fill(xs, ys, given.length);

      const all = [...given.keys()];
      const gap = (index, toX = x, toY = y) => (xs[index] - toX) ** 2 + (ys[index] - toY) ** 2;
      const near = all.filter((index) => gap(index) <= radius ** 2);
      expect(sorted(grid.inRadius(x, y, radius))).toEqual(near);
      expect(sorted(grid.inBox(x, y, x + radius, y + 2 * radius))).toEqual(
        all.filter(
          (index) =>
            xs[index] >= x && xs[index] <= x + radius && ys[index] >= y && ys[index] <= y + 2 * radius,
        ),
      );
      const isOdd = (index) => index % 2 === 1;
      const closest = (indexes) => indexes.toSorted((a, b) => gap(a) - gap(b))[0] ?? -1;
      expect(grid.nearest(x, y, radius, isOdd)).toBe(closest(near.filter(isOdd)));
      expect(grid.nearest(x, y, Infinity)).toBe(closest(all));

      const pairs = [];
      grid.forEachPair(radius, (a, b, dx, dy) => {
        pairs.push(xs[a] + dx === xs[b] && ys[a] + dy === ys[b] ? Math.min(a, b) * 100 + Math.max(a, b) : -1);
      });
      expect(sorted(pairs)).toEqual(
        all.flatMap((a) =>
          all.filter((b) => b > a && gap(a, xs[b], ys[b]) <= radius ** 2).map((b) => a * 100 + b),
        ),
      );
    }),
    { seed: 1, numRuns: 400 },
  );
});

test('points come by bucket in reading order, then by number', () => {
  const grid = new SpatialGrid(16, 16, 8);
  grid.fill([1, 9, 7, 2], [9, 1, 7, 2], 4);
  expect(grid.inBox(0, 0, 15, 15)).toEqual([2, 3, 1, 0]);
});

test('bad sizes are refused', () => {
  expect(() => new SpatialGrid(1e6, 1e6, 1)).toThrow('raise bucketSize');
  expect(() => new SpatialGrid(8, 8, 1).fill([1], [1], 2)).toThrow('the number of points');
});
