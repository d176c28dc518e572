import { CELL, type State, UNIT_DIAMETER } from '../examples/skirmish/index.ts';

/**
 * The floor for a turn: units move and keep apart, on typed arrays, with no terrain, paths, fighting or
 * hash. It reads the game's own positions, so that it meets the same crowds, and writes to its own.
 */
export function bareLoop({ width, height, units }: State): () => void {
  const across = width + 2;
  const heads = new Int32Array(across * (height + 2));
  const next = new Int32Array(2 * units.size);
  const movedX = new Int32Array(next.length);
  const movedY = new Int32Array(next.length);
  const cellAt = (x: number, y: number): number => (((y / CELL) | 0) + 1) * across + ((x / CELL) | 0) + 1;
  return () => {
    const { x, y, vx, vy } = units.columns;
    const count = units.size;
    heads.fill(-1);
    for (let unit = 0; unit < count; unit++) {
      const cell = cellAt(x[unit], y[unit]);
      next[unit] = heads[cell];
      heads[cell] = unit;
    }
    for (let unit = 0; unit < count; unit++) {
      const middle = cellAt(x[unit], y[unit]);
      let stepX = vx[unit];
      let stepY = vy[unit];
      for (let line = middle - across; line <= middle + across; line += across) {
        for (let cell = line - 1; cell <= line + 1; cell++) {
          for (let other = heads[cell]; other >= 0; other = next[other]) {
            const dx = x[unit] - x[other];
            const dy = y[unit] - y[other];
            const squared = dx * dx + dy * dy;
            if (squared === 0 || squared >= UNIT_DIAMETER * UNIT_DIAMETER) continue;
            const share = (UNIT_DIAMETER / Math.sqrt(squared) - 1) / 3;
            stepX += (dx * share) | 0;
            stepY += (dy * share) | 0;
          }
        }
      }
      movedX[unit] = x[unit] + stepX;
      movedY[unit] = y[unit] + stepY;
    }
  };
}
