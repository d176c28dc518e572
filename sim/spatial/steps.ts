/** A cell of a map, or a step from one cell to the next. `y` grows downward. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

// 239/169 is √2 to one part in 100,000, and the longest path on the largest map still fits an int32.
export const STRAIGHT = 169;
export const DIAGONAL = 239;

/** No step, then the four straight ones, then the diagonals. Ties go to the earlier, so the order is format. */
export const STEPS: readonly Point[] = [
  [0, 0],
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
  [1, 1],
  [-1, 1],
  [-1, -1],
  [1, -1],
].map(([x, y]) => Object.freeze({ x, y }));

/** The cost of going that far over open ground. */
export function octile(dx: number, dy: number): number {
  const across = Math.abs(dx);
  const down = Math.abs(dy);
  return STRAIGHT * Math.max(across, down) + (DIAGONAL - STRAIGHT) * Math.min(across, down);
}
