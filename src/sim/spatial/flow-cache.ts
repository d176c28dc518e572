import { FlowField } from './flow-field.ts';
import { TileSolver } from './flow-tile.ts';
import { SECTOR } from './grid-map.ts';
import type { Regions } from './regions.ts';
import { type Point, STEPS } from './steps.ts';

const MIN_GENERATION_BYTES = 1 << 20;
const GENERATION_BYTES_PER_CELL = 16;

/** The flow fields in use, by goal. When the recent ones fill their budget, those not used since the last time go. */
export class FlowCache {
  private recent = new Map<number, FlowField>();
  private older = new Map<number, FlowField>();
  private recentBytes = 0;
  private readonly budgetBytes: number;
  private readonly solver: TileSolver;

  constructor(private readonly regions: Regions) {
    this.solver = new TileSolver(regions.map);
    this.budgetBytes = Math.max(MIN_GENERATION_BYTES, regions.map.cells.length * GENERATION_BYTES_PER_CELL);
  }

  clear(): void {
    this.recent.clear();
    this.older.clear();
    this.recentBytes = 0;
  }

  step(x: number, y: number, goalX: number, goalY: number): Point {
    const region = this.regions.at(x, y);
    if (!region) return STEPS[0];
    const field = this.fieldTo(goalX, goalY);
    let tile = field.tiles.get(region.id);
    if (!tile) {
      this.recentBytes -= field.bytes;
      tile = field.addTile(region, x, y, this.solver);
      this.recentBytes += field.bytes;
    }
    return STEPS[tile[(y % SECTOR) * SECTOR + (x % SECTOR)]];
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
