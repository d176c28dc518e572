import { type GridMap, SECTOR } from './grid-map.ts';
import { octile, type Point } from './steps.ts';

/** Cells of one sector that are joined inside it. `x` and `y` are the middle of the box round them. */
export interface Region extends Point {
  /** An index for arrays. It depends on the order of past changes, so no result may depend on it. */
  readonly id: number;
  /** The same for regions that can reach each other. */
  island: number;
  /** For each neighbour, its id and then the cost from middle to middle, which is the same both ways. */
  links: number[];
}

const isSame = (a: Region, b: Region): boolean =>
  a.id === b.id && a.x === b.x && a.y === b.y && a.links.join() === b.links.join();

/** The map as a small graph, which answers what can be reached and guides flow fields. */
export class Regions {
  readonly byId: Region[] = [];
  private readonly freeIds: number[] = [];
  private readonly bySector: Region[][];
  /** For each cell, its region's place in its sector, from 1; 0 if blocked. */
  private readonly labels: Uint8Array;
  private readonly queue = new Int32Array(SECTOR * SECTOR);
  private revision = 0;

  constructor(readonly map: GridMap) {
    this.labels = new Uint8Array(map.cells.length);
    this.bySector = Array.from(map.sectorRevisions, () => []);
  }

  get isStale(): boolean {
    return this.revision !== this.map.revision;
  }

  /**
   * Catches up with the map. If the graph is as it was, which is usual after a building, returns the
   * regions in and next to the changed sectors; otherwise `undefined`.
   */
  update(): Region[] | undefined {
    const { map } = this;
    const changed = map.sectorsChangedSince(this.revision);
    const touched = new Set<number>();
    for (const sector of changed) {
      const { left, top, right, bottom } = map.boundsOf(sector);
      for (const y of [Math.max(top - 1, 0), top, Math.min(bottom, map.height - 1)]) {
        for (const x of [Math.max(left - 1, 0), left, Math.min(right, map.width - 1)]) {
          touched.add(map.sectorAt(x, y));
        }
      }
    }
    const regionsTouched = (): Region[] => [...touched].flatMap((sector) => this.bySector[sector]);
    const before = regionsTouched().map((region) => ({ ...region }));
    for (const sector of changed) this.label(sector);
    for (const sector of touched) this.link(sector);
    this.revision = map.revision;
    const after = regionsTouched();
    if (after.length === before.length && after.every((region, at) => isSame(region, before[at]))) {
      for (const [at, region] of after.entries()) region.island = before[at].island;
      return after;
    }
    this.findIslands();
    return undefined;
  }

  at(x: number, y: number): Region | undefined {
    const { map } = this;
    if (!map.isOpen(x, y)) return undefined;
    return this.bySector[map.sectorAt(x, y)][this.labels[y * map.width + x] - 1];
  }

  /** The cell of an island nearest to a cell of the map, as the crow flies; of equals, the first in reading order. */
  nearest(island: number, goalX: number, goalY: number): Point {
    if (this.at(goalX, goalY)?.island === island) return { x: goalX, y: goalY };
    const { map } = this;
    let best = 0;
    let least = Infinity;
    // Squares of sectors around the goal, until one starts further off than the best cell so far.
    for (let reach = 0; Math.max(reach - SECTOR, 0) <= Math.sqrt(least); reach += SECTOR) {
      for (let dy = -reach; dy <= reach; dy += SECTOR) {
        for (let dx = -reach; dx <= reach; dx += Math.abs(dy) === reach ? SECTOR : 2 * reach) {
          const left = (goalX + dx) & -SECTOR;
          const top = (goalY + dy) & -SECTOR;
          if (left < 0 || top < 0 || left >= map.width || top >= map.height) continue;
          if (!this.bySector[map.sectorAt(left, top)].some((region) => region.island === island)) continue;
          for (let y = top; y < top + SECTOR; y++) {
            for (let x = left; x < left + SECTOR; x++) {
              const squared = (x - goalX) * (x - goalX) + (y - goalY) * (y - goalY);
              const cell = y * map.width + x;
              if (squared > least || (squared === least && cell > best)) continue;
              if (this.at(x, y)?.island !== island) continue;
              least = squared;
              best = cell;
            }
          }
        }
      }
    }
    return { x: best % map.width, y: Math.floor(best / map.width) };
  }

  private label(sector: number): void {
    const { labels, queue, map } = this;
    const { cells, width } = map;
    const { left, top, right, bottom } = map.boundsOf(sector);
    // Last first, so that the same regions get the same ids again.
    for (const region of this.bySector[sector].reverse()) this.freeIds.push(region.id);
    const regions: Region[] = [];
    let size = 0;
    const visit = (x: number, y: number): void => {
      const cell = y * width + x;
      if (cells[cell] === 0 || labels[cell] !== 0) return;
      labels[cell] = regions.length + 1;
      queue[size++] = (y << 16) | x;
    };
    for (let y = top; y < bottom; y++) labels.fill(0, y * width + left, y * width + right);
    for (let startY = top; startY < bottom; startY++) {
      for (let startX = left; startX < right; startX++) {
        size = 0;
        visit(startX, startY);
        if (size === 0) continue;
        let minX = startX;
        let maxX = startX;
        let maxY = startY;
        // No diagonal may cut a corner, so four neighbours join exactly the cells that eight do.
        for (let index = 0; index < size; index++) {
          const x = queue[index] & 0xffff;
          const y = queue[index] >> 16;
          minX = Math.min(minX, x);
          maxX = Math.max(maxX, x);
          maxY = Math.max(maxY, y);
          if (x > left) visit(x - 1, y);
          if (x + 1 < right) visit(x + 1, y);
          if (y > top) visit(x, y - 1);
          if (y + 1 < bottom) visit(x, y + 1);
        }
        const id = this.freeIds.pop() ?? this.byId.length;
        this.byId[id] = { id, x: (minX + maxX) >> 1, y: (startY + maxY) >> 1, island: 0, links: [] };
        regions.push(this.byId[id]);
      }
    }
    this.bySector[sector] = regions;
  }

  private link(sector: number): void {
    const { left, top, right, bottom } = this.map.boundsOf(sector);
    for (const region of this.bySector[sector]) region.links = [];
    for (let x = left; x < right; x++) {
      this.cross(x, top, 0, -1);
      this.cross(x, bottom - 1, 0, 1);
    }
    for (let y = top; y < bottom; y++) {
      this.cross(left, y, -1, 0);
      this.cross(right - 1, y, 1, 0);
    }
    this.cross(left, top, -1, -1);
    this.cross(right - 1, top, 1, -1);
    this.cross(left, bottom - 1, -1, 1);
    this.cross(right - 1, bottom - 1, 1, 1);
  }

  private cross(x: number, y: number, dx: number, dy: number): void {
    const from = this.at(x, y);
    const to = this.at(x + dx, y + dy);
    if (!from || !to || !this.map.isOpen(x + dx, y) || !this.map.isOpen(x, y + dy)) return;
    const cost = octile(x - from.x, y - from.y) + octile(dx, dy) + octile(to.x - x - dx, to.y - y - dy);
    const { links } = from;
    let at = 0;
    while (at < links.length && links[at] !== to.id) at += 2;
    if (at === links.length) links.push(to.id, cost);
    else links[at + 1] = Math.min(links[at + 1], cost);
  }

  private findIslands(): void {
    for (const region of this.byId) region.island = 0;
    let island = 0;
    for (const regions of this.bySector) {
      for (const first of regions) {
        if (first.island !== 0) continue;
        first.island = ++island;
        const found = [first];
        for (const { links } of found) {
          for (let at = 0; at < links.length; at += 2) {
            const to = this.byId[links[at]];
            if (to.island !== 0) continue;
            to.island = island;
            found.push(to);
          }
        }
      }
    }
  }
}
