import { type Fixed, fx } from 'lockstep-rts';

export const WIDTH = 840;
export const HEIGHT = 500;

/** Left, top, right and bottom. Walls stop tanks, shells and sight. */
export const WALLS = [
  [190, 90, 220, 260],
  [620, 240, 650, 410],
  [360, 110, 560, 140],
  [280, 360, 480, 390],
  [395, 225, 445, 275],
] as const;

export interface Point {
  x: Fixed;
  y: Fixed;
}

/** Whether a square that reaches this far from a point is clear of the walls and the edges. */
export function isFree(point: Point, reach: number): boolean {
  const [x, y] = [fx.toNumber(point.x), fx.toNumber(point.y)];
  if (x < reach || y < reach || x > WIDTH - reach || y > HEIGHT - reach) return false;
  return !WALLS.some(
    ([left, top, right, bottom]) =>
      x > left - reach && x < right + reach && y > top - reach && y < bottom + reach,
  );
}

export function ahead({ x, y }: Point, angle: number, distance: number): Point {
  const far = fx.from(distance);
  return { x: fx.add(x, fx.mul(fx.cos(angle), far)), y: fx.add(y, fx.mul(fx.sin(angle), far)) };
}

export const distance = (a: Point, b: Point): number => fx.toInt(fx.distance(a.x, a.y, b.x, b.y));

/** Thinner than any wall, so that no look steps over one. */
const SIGHT_STEP = 10;

export function inSight(from: Point, to: Point): boolean {
  const steps = Math.floor(distance(from, to) / SIGHT_STEP);
  for (let step = 1; step < steps; step++) {
    const part = fx.from(step / steps);
    if (!isFree({ x: fx.lerp(from.x, to.x, part), y: fx.lerp(from.y, to.y, part) }, 0)) return false;
  }
  return true;
}

/** The shorter way round from one angle to another. Angles are 65,536 to the circle. */
export const turnBetween = (from: number, to: number): number => ((to - from) << 16) >> 16;

export const within = (value: number, limit: number): number => Math.max(-limit, Math.min(limit, value));
