import { type GridMap, SECTOR } from './grid-map.ts';
import { MinHeap } from './heap.ts';
import { DIAGONAL, STEPS, STRAIGHT } from './steps.ts';

/** A sector, the ring of cells round it, and a blocked ring round that, which saves checking bounds. */
const SIDE = SECTOR + 4;
const UNREACHED = 0x7fffffff;
/** Makes a crowd round a corner with a cell to spare, instead of scraping along the wall. */
const WALL_TOLL = STRAIGHT >> 1;

/** Works out the steps within one sector that lead to the cheapest of some exits. */
export class TileSolver {
  private readonly open = new Uint8Array(SIDE * SIDE);
  private readonly costs = new Int32Array(SIDE * SIDE);
  private readonly steps = new Uint8Array(SIDE * SIDE);
  private readonly tolls = new Uint8Array(SIDE * SIDE);
  private readonly inside = new Uint8Array(SIDE * SIDE);
  private readonly stepX = Int32Array.from(STEPS, (step) => step.x);
  private readonly stepY = Int32Array.from(STEPS, (step) => step.y * SIDE);
  private readonly heap = new MinHeap();
  private origin = 0;

  constructor(private readonly map: GridMap) {}

  /** Starts on the sector with that top left cell. */
  begin(left: number, top: number): void {
    const { open, costs, tolls, map } = this;
    this.origin = (2 - top) * SIDE + 2 - left;
    for (let y = top - 1; y <= top + SECTOR; y++) {
      for (let x = left - 1; x <= left + SECTOR; x++) open[this.origin + y * SIDE + x] = +map.isOpen(x, y);
    }
    this.steps.fill(0);
    for (let y = 2; y < SECTOR + 2; y++) {
      for (let at = y * SIDE + 2, end = at + SECTOR; at < end; at++) {
        this.inside[at] = open[at];
        costs[at] = UNREACHED;
        tolls[at] = open[at - 1] & open[at + 1] & open[at - SIDE] & open[at + SIDE] ? 0 : WALL_TOLL;
      }
    }
  }

  /** Offers an open cell, in the sector or touching it, from which the rest of the way costs that much. */
  addExit(x: number, y: number, cost: number): void {
    const at = this.origin + y * SIDE + x;
    this.costs[at] = cost;
    this.heap.push(cost, at);
  }

  /** For each cell of the sector in reading order, an index into `STEPS`. */
  solve(): Uint8Array {
    const { open, inside, costs, steps, tolls, stepX, stepY, heap } = this;
    while (heap.size > 0) {
      const cost = heap.leastKey;
      const to = heap.pop();
      if (cost !== costs[to]) continue;
      for (let step = 1; step < STEPS.length; step++) {
        const from = to - stepX[step] - stepY[step];
        if (inside[from] === 0) continue;
        const total = cost + tolls[from] + (step > 4 ? DIAGONAL : STRAIGHT);
        if (total > costs[from] || (open[to - stepX[step]] & open[to - stepY[step]]) === 0) continue;
        if (total < costs[from]) heap.push(total, from);
        else if (step > steps[from]) continue;
        costs[from] = total;
        steps[from] = step;
      }
    }
    const tile = new Uint8Array(SECTOR * SECTOR);
    for (let y = 0; y < SECTOR; y++) {
      for (let x = 0; x < SECTOR; x++) tile[y * SECTOR + x] = steps[(y + 2) * SIDE + x + 2];
    }
    return tile;
  }
}
