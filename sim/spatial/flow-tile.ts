import { type GridMap, SECTOR } from './grid-map.ts';
import { DIAGONAL, STEPS, STRAIGHT } from './steps.ts';

/** A sector and the ring of cells round it. */
const SIDE = SECTOR + 2;
/** Above any real cost, and low enough that a step can be added to it in an int32. */
export const UNREACHED = 0x7fff0000;
/** Makes a crowd round a corner with a cell to spare, instead of scraping along the wall. */
const WALL_TOLL = STRAIGHT >> 1;

/** Works out the steps within one sector that lead to the cheapest of some exits. */
export class TileSolver {
  private readonly open = new Uint8Array(SIDE * SIDE);
  private readonly costs = new Int32Array(SIDE * SIDE);
  private readonly offsets = Int32Array.from(STEPS, (step) => step.y * SIDE + step.x);
  /** The open cells of the sector, in reading order. */
  private readonly cells = new Int32Array(SECTOR * SECTOR);
  private readonly tolls = new Uint8Array(SIDE * SIDE);
  private count = 0;
  private origin = 0;

  constructor(private readonly map: GridMap) {}

  /** Starts on the sector with that top left cell. */
  begin(left: number, top: number): void {
    const { open, cells, tolls, map } = this;
    const origin = (1 - top) * SIDE + 1 - left;
    open.fill(0);
    const right = Math.min(left + SECTOR + 1, map.width);
    for (let y = Math.max(top - 1, 0); y <= top + SECTOR && y < map.height; y++) {
      for (let x = Math.max(left - 1, 0); x < right; x++)
        open[origin + y * SIDE + x] = map.cells[y * map.width + x];
    }
    let count = 0;
    for (let y = 1; y <= SECTOR; y++) {
      for (let at = y * SIDE + 1, end = at + SECTOR; at < end; at++) {
        if (open[at] === 1) cells[count++] = at;
        tolls[at] = open[at - 1] & open[at + 1] & open[at - SIDE] & open[at + SIDE] ? 0 : WALL_TOLL;
      }
    }
    this.costs.fill(UNREACHED);
    this.origin = origin;
    this.count = count;
  }

  /** Offers an open cell, in the sector or touching it, from which the rest of the way costs that much. */
  addExit(x: number, y: number, cost: number): void {
    this.costs[this.origin + y * SIDE + x] = cost;
  }

  /** For each cell of the sector in reading order, an index into `STEPS`. */
  solve(): Uint8Array {
    // Sweeps down and up in turn. Open ground is done after two or three, and each bend in a way takes one more.
    this.sweep(1);
    for (let direction = -1; this.sweep(direction); ) direction = -direction;
    const tile = new Uint8Array(SECTOR * SECTOR);
    for (let index = 0; index < this.count; index++) {
      const at = this.cells[index];
      tile[(((at / SIDE) | 0) - 1) * SECTOR + (at % SIDE) - 1] = this.stepFrom(at);
    }
    return tile;
  }

  /** Lowers each cell's cost by the four neighbours that the sweep has passed. Returns whether any fell. */
  private sweep(direction: number): boolean {
    const { open, costs, cells, tolls, count } = this;
    const line = direction * SIDE;
    let changed = false;
    for (let done = 0, index = direction > 0 ? 0 : count - 1; done < count; done++, index += direction) {
      const at = cells[index];
      const above = at - line;
      let least = Math.min(costs[at - direction], costs[above]) + STRAIGHT;
      if (open[above] & open[at - 1]) least = Math.min(least, costs[above - 1] + DIAGONAL);
      if (open[above] & open[at + 1]) least = Math.min(least, costs[above + 1] + DIAGONAL);
      if (least + tolls[at] >= costs[at]) continue;
      costs[at] = least + tolls[at];
      changed = true;
    }
    return changed;
  }

  /** The first step that accounts for a cell's cost. */
  private stepFrom(at: number): number {
    const { open, costs, offsets } = this;
    const rest = costs[at] - this.tolls[at];
    for (let step = 1; step <= 4; step++) if (costs[at + offsets[step]] + STRAIGHT === rest) return step;
    for (let step = 5; step <= 8; step++) {
      const to = at + offsets[step];
      const { x } = STEPS[step];
      if (costs[to] + DIAGONAL === rest && open[at + x] & open[to - x]) return step;
    }
    return 0;
  }
}
