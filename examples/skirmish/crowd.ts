import type { SpatialGrid } from 'lockstep-rts/spatial';
import { Task, UNIT_DIAMETER } from './catalog.ts';
import type { State } from './state.ts';

/** What each unit feels from those it overlaps, by row. These are sums, so the order of pairs is no matter. */
export class Crowd {
  pushX = new Int32Array(0);
  pushY = new Int32Array(0);
  /** How far it overlaps those in its way. */
  resistance = new Int32Array(0);
  touchesIdle = new Uint8Array(0);

  update({ units }: State, grid: SpatialGrid): void {
    if (this.pushX.length < units.size) {
      this.pushX = new Int32Array(units.ids.length);
      this.pushY = new Int32Array(units.ids.length);
      this.resistance = new Int32Array(units.ids.length);
      this.touchesIdle = new Uint8Array(units.ids.length);
    }
    const { pushX, pushY, resistance, touchesIdle } = this;
    const { vx, vy, task, tag } = units.columns;
    for (const sums of [pushX, pushY, resistance, touchesIdle]) sums.fill(0, 0, units.size);
    grid.forEachPair(UNIT_DIAMETER, (a, b, dx, dy) => {
      if (dx === 0 && dy === 0) {
        // Two on one spot have no line between them to part along.
        dx = (tag[a] & 2) - 1;
        dy = (tag[b] % 3) - 1;
      }
      // Square roots and division are exact, and so the same on every engine.
      const distance = Math.sqrt(dx * dx + dy * dy) | 0;
      const overlap = UNIT_DIAMETER - distance;
      const share = overlap / (3 * distance);
      const x = (dx * share) | 0;
      const y = (dy * share) | 0;
      pushX[a] -= x;
      pushY[a] -= y;
      pushX[b] += x;
      pushY[b] += y;
      if (vx[a] * dx + vy[a] * dy > 0) resistance[a] += overlap;
      if (vx[b] * dx + vy[b] * dy < 0) resistance[b] += overlap;
      if (task[a] === Task.idle) touchesIdle[b] = 1;
      if (task[b] === Task.idle) touchesIdle[a] = 1;
    });
  }
}
