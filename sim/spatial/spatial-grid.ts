import { LockstepError, wholeNumber } from '../errors.ts';

const MAX_BUCKETS = 1 << 24;
const MAX_COORDINATE = 0x7fffffff;

/**
 * Finds points near a place. Points are numbered from 0, like the rows of a `Table`, and have int32
 * coordinates in any unit, `Fixed` included. Fill it anew each turn, and keep it in the cache.
 */
export class SpatialGrid {
  private readonly bucketBits: number;
  private readonly width: number;
  private readonly height: number;
  private readonly across: number;
  private readonly down: number;
  /** Where each bucket begins in the sorted arrays. A row of buckets is one run of them. */
  private readonly starts: Int32Array;
  private points = new Int32Array(0);
  private xs = new Int32Array(0);
  private ys = new Int32Array(0);
  private buckets = new Int32Array(0);
  private count = 0;

  /**
   * Covers 0 to `width` and 0 to `height`; points outside are still found, only more slowly. A good
   * `bucketSize` is one or two times the radius most often asked for. It is rounded up to a power of two.
   */
  constructor(width: number, height: number, bucketSize: number) {
    this.bucketBits = 32 - Math.clz32(wholeNumber('bucketSize', bucketSize, 1, MAX_COORDINATE) - 1);
    this.width = wholeNumber("a grid's width", width, 1, MAX_COORDINATE);
    this.height = wholeNumber("a grid's height", height, 1, MAX_COORDINATE);
    this.across = this.columnAt(width) + 1;
    this.down = this.rowAt(height) + 1;
    if (this.across * this.down > MAX_BUCKETS) {
      const problem = `a grid has at most ${MAX_BUCKETS} buckets, not ${this.across} by ${this.down}`;
      throw new LockstepError('bad-argument', `${problem}: raise bucketSize`);
    }
    this.starts = new Int32Array(this.across * this.down + 1);
  }

  /** Replaces the contents with a copy of the first `count` points. */
  fill(xs: ArrayLike<number>, ys: ArrayLike<number>, count: number): void {
    wholeNumber('the number of points', count, 0, Math.min(xs.length, ys.length));
    if (count > this.points.length) {
      this.points = new Int32Array(2 * count);
      this.xs = new Int32Array(2 * count);
      this.ys = new Int32Array(2 * count);
      this.buckets = new Int32Array(2 * count);
    }
    const { starts, buckets, points, xs: sortedXs, ys: sortedYs } = this;
    this.count = count;
    starts.fill(0);
    for (let point = 0; point < count; point++) {
      buckets[point] = this.rowAt(ys[point] | 0) * this.across + this.columnAt(xs[point] | 0);
      starts[buckets[point]]++;
    }
    for (let bucket = 0, total = 0, end = starts.length; bucket < end; bucket++) {
      total = (total + starts[bucket]) | 0;
      starts[bucket] = total;
    }
    for (let point = count - 1; point >= 0; point--) {
      const at = --starts[buckets[point]];
      points[at] = point;
      sortedXs[at] = xs[point];
      sortedYs[at] = ys[point];
    }
  }

  /** The points at most `radius` away, by bucket in reading order and then by number. */
  inRadius(x: number, y: number, radius: number): number[] {
    const found: number[] = [];
    this.scan(x - radius, y - radius, x + radius, y + radius, (point, atX, atY) => {
      if ((atX - x) * (atX - x) + (atY - y) * (atY - y) <= radius * radius) found.push(point);
    });
    return found;
  }

  /** The points in a box, its edges included, in the same order as `inRadius`. */
  inBox(left: number, top: number, right: number, bottom: number): number[] {
    const found: number[] = [];
    this.scan(left, top, right, bottom, (point) => found.push(point));
    return found;
  }

  /** The closest point within `radius` that `matches`, the lowest numbered of equals, or -1. */
  nearest(x: number, y: number, radius: number, matches?: (point: number) => boolean): number {
    if (radius < 0) return -1;
    const { starts, points, xs, ys } = this;
    const middle = this.rowAt(y);
    let best = -1;
    let least = radius * radius;
    let reach = radius;
    // Rows from the middle outward, narrowing the search with each match.
    for (let offset = 0; ; offset = offset > 0 ? -offset : 1 - offset) {
      const row = middle + offset;
      const first = this.rowAt(y - reach);
      const last = this.rowAt(y + reach);
      if (Math.abs(offset) > Math.max(middle - first, last - middle)) return best;
      if (row < first || row > last) continue;
      const end = starts[row * this.across + this.columnAt(x + reach) + 1];
      for (let at = starts[row * this.across + this.columnAt(x - reach)]; at < end; at++) {
        const squared = (xs[at] - x) * (xs[at] - x) + (ys[at] - y) * (ys[at] - y);
        if (squared > least || (squared === least && best >= 0 && points[at] > best)) continue;
        if (matches && !matches(points[at])) continue;
        best = points[at];
        least = squared;
        reach = Math.ceil(Math.sqrt(squared));
      }
    }
  }

  /**
   * Visits once each pair of points at most `radius` apart, in an order that only the points decide.
   * `dx` and `dy` lead from `a` to `b`. This is the quick way to keep a crowd apart.
   */
  forEachPair(radius: number, visit: (a: number, b: number, dx: number, dy: number) => void): void {
    if (radius < 0) return;
    const { starts, points, xs, ys, across, count } = this;
    for (let at = 0; at < count; at++) {
      const x = xs[at];
      const y = ys[at];
      const left = this.columnAt(x - radius);
      const right = this.columnAt(x + radius) + 1;
      const last = this.rowAt(y + radius);
      for (let row = this.rowAt(y); row <= last; row++) {
        const end = starts[row * across + right];
        for (let other = Math.max(at + 1, starts[row * across + left]); other < end; other++) {
          const dx = xs[other] - x;
          const dy = ys[other] - y;
          if (dx * dx + dy * dy <= radius * radius) visit(points[at], points[other], dx, dy);
        }
      }
    }
  }

  private scan(
    left: number,
    top: number,
    right: number,
    bottom: number,
    visit: (point: number, x: number, y: number) => void,
  ): void {
    const { starts, points, xs, ys } = this;
    for (let row = this.rowAt(top), last = this.rowAt(bottom); row <= last; row++) {
      const end = starts[row * this.across + this.columnAt(right) + 1];
      for (let at = starts[row * this.across + this.columnAt(left)]; at < end; at++) {
        if (xs[at] >= left && xs[at] <= right && ys[at] >= top && ys[at] <= bottom) {
          visit(points[at], xs[at], ys[at]);
        }
      }
    }
  }

  private columnAt(x: number): number {
    return Math.max(0, Math.min(this.width - 1, x)) >> this.bucketBits;
  }

  private rowAt(y: number): number {
    return Math.max(0, Math.min(this.height - 1, y)) >> this.bucketBits;
  }
}
