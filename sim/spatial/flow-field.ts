import { type TileSolver, UNREACHED } from './flow-tile.ts';
import { SECTOR } from './grid-map.ts';
import { MinHeap } from './heap.ts';
import type { Region, Regions } from './regions.ts';
import { octile, type Point } from './steps.ts';

/**
 * The way to one goal from everywhere, worked out only where somebody asks.
 *
 * A search over regions, paused as soon as it has an answer, gives each region a cost. A tile then leads
 * from each cell of a region into a cheaper region, so no route can loop. A tile reads only costs below
 * its own region's, which are final by then: what was asked before, and in what order, changes nothing.
 */
export class FlowField {
  /** By region id; 0 where the search has not been. */
  private readonly costs: Int32Array;
  private readonly frontier = new MinHeap();
  /** By island, the cell at which its routes end. */
  private readonly ends = new Map<number, Point>();
  readonly tiles = new Map<number, Uint8Array>();

  constructor(
    private readonly regions: Regions,
    private readonly goalX: number,
    private readonly goalY: number,
  ) {
    this.costs = new Int32Array(regions.byId.length);
  }

  /** Roughly what it holds in memory. */
  get bytes(): number {
    return 1000 + this.costs.byteLength + this.tiles.size * 2 * SECTOR * SECTOR;
  }

  /** Makes the tile of the region that holds a cell. */
  addTile(region: Region, x: number, y: number, solver: TileSolver): Uint8Array {
    const { regions, costs } = this;
    const end = this.ends.get(region.island) ?? this.startSearch(region.island);
    const last = regions.at(end.x, end.y);
    const left = x & -SECTOR;
    const top = y & -SECTOR;
    solver.begin(left, top);
    if (region === last) solver.addExit(end.x, end.y, 0);
    else {
      this.searchUpTo(region);
      for (let row = -1; row <= SECTOR; row++) {
        for (let column = -1; column <= SECTOR; column += row < 0 || row === SECTOR ? 1 : SECTOR + 1) {
          const next = regions.at(left + column, top + row);
          if (next?.island !== region.island || !this.isCheaper(next, costs[region.id])) continue;
          solver.addExit(left + column, top + row, this.estimate(next, left + column, top + row, end, last));
        }
      }
    }
    const tile = solver.solve();
    this.tiles.set(region.id, tile);
    return tile;
  }

  /** After a change to cells that left the graph as it was. Returns false if the field is of no more use. */
  forget(changed: readonly Region[]): boolean {
    for (const region of changed) this.tiles.delete(region.id);
    for (const [island, end] of this.ends) {
      const now = this.regions.nearest(island, this.goalX, this.goalY);
      if (now.x !== end.x || now.y !== end.y || changed.includes(this.regions.at(end.x, end.y) as Region))
        return false;
    }
    return true;
  }

  private startSearch(island: number): Point {
    const end = this.regions.nearest(island, this.goalX, this.goalY);
    const last = this.regions.at(end.x, end.y) as Region;
    this.ends.set(island, end);
    this.costs[last.id] = 1 + octile(last.x - end.x, last.y - end.y);
    this.frontier.push(this.costs[last.id], last.id);
    return end;
  }

  private searchUpTo(region: Region): void {
    const { costs, frontier } = this;
    const { byId } = this.regions;
    while (frontier.size > 0) {
      const cost = frontier.leastKey;
      if (this.isCheaper(region, cost + 1)) return;
      const id = frontier.pop();
      if (cost !== costs[id]) continue;
      const { links } = byId[id];
      for (let at = 0; at < links.length; at += 2) {
        const to = links[at];
        const total = cost + links[at + 1];
        if (costs[to] !== 0 && costs[to] <= total) continue;
        costs[to] = total;
        frontier.push(total, to);
      }
    }
  }

  private isCheaper(region: Region, cost: number): boolean {
    return this.costs[region.id] !== 0 && this.costs[region.id] < cost;
  }

  /** The cost from a cell. Aiming one region further on keeps a crowd from funnelling through each middle. */
  private estimate(region: Region, x: number, y: number, end: Point, last: Region | undefined): number {
    if (region === last) return octile(end.x - x, end.y - y);
    let least = UNREACHED;
    const { links } = region;
    for (let at = 0; at < links.length; at += 2) {
      const to = this.regions.byId[links[at]];
      if (!this.isCheaper(to, this.costs[region.id])) continue;
      const detour = links[at + 1] - octile(to.x - region.x, to.y - region.y);
      const rest =
        to === last ? octile(end.x - x, end.y - y) : this.costs[to.id] + octile(to.x - x, to.y - y);
      least = Math.min(least, detour + rest);
    }
    return least;
  }
}
