import type { GridMap } from './grid-map.ts';
import { MinHeap } from './heap.ts';
import { octile, type Point, STEPS } from './steps.ts';

/** The map as bits, turned so that one of the four straight directions runs along its lines. */
class Lines {
  private readonly wordsPerLine: number;
  private readonly words: Int32Array;

  constructor(count: number, length: number) {
    // A blocked line lies on each side, and at least one blocked cell at the end of each line.
    this.wordsPerLine = (length >> 5) + 1;
    this.words = new Int32Array((count + 2) * this.wordsPerLine);
  }

  set(line: number, position: number, open: number): void {
    const word = (line + 1) * this.wordsPerLine + (position >> 5);
    this.words[word] = (this.words[word] & ~(1 << position)) | (open << position);
  }

  /** The steps to the first cell at which a wall alongside has just ended, or minus the steps to a wall ahead. */
  scan(line: number, position: number): number {
    const { words, wordsPerLine } = this;
    const first = (line + 1) * wordsPerLine;
    let ahead = -2 << position;
    let leftCarry = 0;
    let rightCarry = 0;
    for (let index = position >> 5; ; index++) {
      const open = words[first + index];
      const left = words[first + index - wordsPerLine];
      const right = words[first + index + wordsPerLine];
      const openings = (left & ~((left << 1) | leftCarry)) | (right & ~((right << 1) | rightCarry));
      const stops = (openings | ~open) & ahead;
      if (stops !== 0) {
        const stop = stops & (~stops + 1);
        const steps = index * 32 + 31 - Math.clz32(stop) - position;
        return open & stop ? steps : -steps;
      }
      ahead = -1;
      leftCarry = left >>> 31;
      rightCarry = right >>> 31;
    }
  }
}

/**
 * Jump point search (Harabor and Grastien): A* that queues only the cells where a shortest path may
 * have to turn, and finds them 32 cells at a time.
 */
export class JumpSearch {
  private readonly east: Lines;
  private readonly west: Lines;
  private readonly south: Lines;
  private readonly north: Lines;
  /** For each cell, its cost from the start plus 1, or 0 if this search has not been there. */
  private readonly costs: Int32Array;
  private readonly parents: Int32Array;
  private readonly visited: number[] = [];
  private readonly heap = new MinHeap();
  private goalX = 0;
  private goalY = 0;
  private revision = 0;

  constructor(private readonly map: GridMap) {
    this.east = new Lines(map.height, map.width);
    this.west = new Lines(map.height, map.width);
    this.south = new Lines(map.width, map.height);
    this.north = new Lines(map.width, map.height);
    this.costs = new Int32Array(map.cells.length);
    this.parents = new Int32Array(map.cells.length);
  }

  /** Every cell of a shortest path to a goal that is known to be reachable. */
  find(startX: number, startY: number, goal: Point): Point[] {
    this.update();
    const { costs, heap, map } = this;
    for (const cell of this.visited) costs[cell] = 0;
    this.visited.length = 0;
    heap.size = 0;
    this.goalX = goal.x;
    this.goalY = goal.y;
    this.reach(startX, startY, startY * map.width + startX, 1);
    for (;;) {
      const estimate = heap.leastKey;
      const cell = heap.pop();
      const x = cell % map.width;
      const y = (cell / map.width) | 0;
      if (x === goal.x && y === goal.y) return this.trace(cell);
      if (estimate === costs[cell] + octile(goal.x - x, goal.y - y)) this.expand(cell, x, y);
    }
  }

  private update(): void {
    const { map } = this;
    if (this.revision === map.revision) return;
    for (const sector of map.sectorsChangedSince(this.revision)) {
      const { left, top, right, bottom } = map.boundsOf(sector);
      for (let y = top; y < bottom; y++) {
        for (let x = left; x < right; x++) {
          const open = map.cells[y * map.width + x];
          this.east.set(y, x, open);
          this.west.set(y, map.width - 1 - x, open);
          this.south.set(x, y, open);
          this.north.set(x, map.height - 1 - y, open);
        }
      }
    }
    this.revision = map.revision;
  }

  private expand(cell: number, x: number, y: number): void {
    const { map } = this;
    const parent = this.parents[cell];
    const dx = Math.sign(x - (parent % map.width)) | 0;
    const dy = Math.sign(y - ((parent / map.width) | 0)) | 0;
    if (parent === cell) {
      for (const step of STEPS.slice(1)) this.jump(cell, x, y, step.x, step.y);
      return;
    }
    this.jump(cell, x, y, dx, dy);
    if (dx !== 0 && dy !== 0) {
      this.jump(cell, x, y, dx, 0);
      this.jump(cell, x, y, 0, dy);
      return;
    }
    // Going straight, a path needs to turn only round the end of a wall.
    for (let side = -1; side <= 1; side += 2) {
      const sideX = dx === 0 ? side : 0;
      const sideY = dy === 0 ? side : 0;
      if (map.isOpen(x + sideX - dx, y + sideY - dy) || !map.isOpen(x + sideX, y + sideY)) continue;
      this.jump(cell, x, y, sideX, sideY);
      this.jump(cell, x, y, dx + sideX, dy + sideY);
    }
  }

  private jump(cell: number, x: number, y: number, dx: number, dy: number): void {
    const steps = dx !== 0 && dy !== 0 ? this.diagonal(x, y, dx, dy) : this.straight(x, y, dx, dy);
    if (steps > 0)
      this.reach(x + dx * steps, y + dy * steps, cell, this.costs[cell] + steps * octile(dx, dy));
  }

  /** The steps to the goal or the next turning cell in a straight direction; below 1 if a wall comes first. */
  private straight(x: number, y: number, dx: number, dy: number): number {
    let steps: number;
    let toGoal = 0;
    if (dy === 0) {
      steps = dx > 0 ? this.east.scan(y, x) : this.west.scan(y, this.map.width - 1 - x);
      if (y === this.goalY) toGoal = dx > 0 ? this.goalX - x : x - this.goalX;
    } else {
      steps = dy > 0 ? this.south.scan(x, y) : this.north.scan(x, this.map.height - 1 - y);
      if (x === this.goalX) toGoal = dy > 0 ? this.goalY - y : y - this.goalY;
    }
    return toGoal > 0 && toGoal < Math.abs(steps) ? toGoal : steps;
  }

  private diagonal(fromX: number, fromY: number, dx: number, dy: number): number {
    const { map } = this;
    for (let x = fromX + dx, y = fromY + dy, steps = 1; ; x += dx, y += dy, steps++) {
      if (!map.isOpen(x, y) || !map.isOpen(x - dx, y) || !map.isOpen(x, y - dy)) return 0;
      if (x === this.goalX && y === this.goalY) return steps;
      if (this.straight(x, y, dx, 0) > 0 || this.straight(x, y, 0, dy) > 0) return steps;
    }
  }

  private reach(x: number, y: number, parent: number, cost: number): void {
    const cell = y * this.map.width + x;
    if (this.costs[cell] === 0) this.visited.push(cell);
    else if (this.costs[cell] <= cost) return;
    this.costs[cell] = cost;
    this.parents[cell] = parent;
    this.heap.push(cost + octile(this.goalX - x, this.goalY - y), cell);
  }

  private trace(goal: number): Point[] {
    const { width } = this.map;
    let x = this.goalX;
    let y = this.goalY;
    const cells = [{ x, y }];
    for (let cell = goal; this.parents[cell] !== cell; cell = this.parents[cell]) {
      const toX = this.parents[cell] % width;
      const toY = (this.parents[cell] / width) | 0;
      while (x !== toX || y !== toY) {
        x += Math.sign(toX - x);
        y += Math.sign(toY - y);
        cells.push({ x, y });
      }
    }
    return cells.reverse();
  }
}
