import { FlowField } from './flow-field.ts';
import { TileSolver } from './flow-tile.ts';
import { SECTOR } from './grid-map.ts';
import type { Region, Regions } from './regions.ts';
import { STEPS } from './steps.ts';

export const MAX_LOOK_AHEAD = 256;
const MIN_GENERATION_BYTES = 1 << 20;
const GENERATION_BYTES_PER_CELL = 16;

/** The flow fields in use, by goal. When the recent ones fill their budget, those not used since the last time go. */
export class FlowCache {
  /** Indexes into `STEPS`. */
  readonly trail = new Uint8Array(MAX_LOOK_AHEAD);
  private recent = new Map<number, FlowField>();
  private older = new Map<number, FlowField>();
  private recentBytes = 0;
  private readonly budgetBytes: number;
  private readonly solver: TileSolver;

  constructor(private readonly regions: Regions) {
    this.solver = new TileSolver(regions.map);
    this.budgetBytes = Math.max(MIN_GENERATION_BYTES, regions.map.cells.length * GENERATION_BYTES_PER_CELL);
  }

  /** Drops what a change to the map has spoiled: all, or only what concerns some regions. */
  forget(changed: readonly Region[] | undefined): void {
    for (const fields of [this.recent, this.older]) {
      for (const [goal, field] of fields) if (!changed || !field.forget(changed)) fields.delete(goal);
    }
    if (!changed) this.recentBytes = 0;
  }

  /** Follows the flow from a cell for at most `limit` steps, which it leaves in `trail`. Returns how many. */
  follow(fromX: number, fromY: number, goalX: number, goalY: number, limit: number): number {
    const field = this.fieldTo(goalX, goalY);
    let x = fromX;
    let y = fromY;
    let count = 0;
    for (let region = this.regions.at(x, y); region && count < limit; region = this.regions.at(x, y)) {
      const tile = field.tiles.get(region.id) ?? this.addTile(field, region, x, y);
      const left = x & -SECTOR;
      const top = y & -SECTOR;
      while (count < limit && (x & -SECTOR) === left && (y & -SECTOR) === top) {
        const step = tile[(y - top) * SECTOR + x - left];
        if (step === 0) return count;
        this.trail[count++] = step;
        x += STEPS[step].x;
        y += STEPS[step].y;
      }
    }
    return count;
  }

  private addTile(field: FlowField, region: Region, x: number, y: number): Uint8Array {
    const before = field.bytes;
    const tile = field.addTile(region, x, y, this.solver);
    this.recentBytes += field.bytes - before;
    return tile;
  }

  private fieldTo(goalX: number, goalY: number): FlowField {
    if (this.recentBytes > this.budgetBytes) {
      this.older = this.recent;
      this.recent = new Map();
      this.recentBytes = 0;
    }
    const goal = goalY * this.regions.map.width + goalX;
    let field = this.recent.get(goal);
    if (!field) {
      field = this.older.get(goal) ?? new FlowField(this.regions, goalX, goalY);
      this.recent.set(goal, field);
      this.recentBytes += field.bytes;
    }
    return field;
  }
}
