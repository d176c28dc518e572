// The order of the operations here is part of the replay format, so do not rearrange them.
import { hasMinus } from './doubles.ts';

// π/2 in two parts. The first has few enough bits that its multiples are exact.
const HALF_PI_HIGH = 1.5707963267341256;
const HALF_PI_LOW = 6.077100506506192e-11;
export const MAX_EXACT_ANGLE = 1e6;

/** The sine of `x` plus some right angles, by Taylor series within 45° of the nearest one. */
export function sine(x: number, rightAngles: number): number {
  const angle = Math.abs(x) > MAX_EXACT_ANGLE ? x % (2 * Math.PI) : x;
  const nearest = Math.floor(angle * (2 / Math.PI) + 0.5);
  const r = angle - nearest * HALF_PI_HIGH - nearest * HALF_PI_LOW;
  const s = r * r;
  const quadrant = nearest + rightAngles;
  let value: number;
  if (quadrant & 1) {
    const tail = 1 / 40320 - s * (1 / 3628800 - s * (1 / 479001600 - s * (1 / 87178291200)));
    value = 1 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * tail)));
  } else {
    const tail = 1 / 362880 - s * (1 / 39916800 - s * (1 / 6227020800 - s * (1 / 1307674368000)));
    value = r * (1 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * tail))));
  }
  return quadrant & 2 ? -value : value;
}

/** 1 + s/3 + s²/5 + …, which gives both atan and atanh. Good to the last bits while |s| < 0.072. */
export function oddSeries(s: number): number {
  const tail = 1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19 + s * (1 / 21 + s * (1 / 23)))));
  return 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s * tail)))));
}

/** The arctangent of 0 to 1, measured from the nearest of 0°, 30° and 45°. */
function atanOfSlope(slope: number): number {
  const tangent = slope < 0.26 ? 0 : slope < 0.77 ? 0.5773502691896257 : 1;
  const base = tangent === 0 ? 0 : tangent === 1 ? Math.PI / 4 : Math.PI / 6;
  const rest = (slope - tangent) / (1 + slope * tangent);
  return base + rest * oddSeries(-rest * rest);
}

export function atan2(y: number, x: number): number {
  const width = Math.abs(x);
  const height = Math.abs(y);
  let angle: number;
  if (height === width) angle = height === 0 ? 0 : Math.PI / 4;
  else angle = height > width ? Math.PI / 2 - atanOfSlope(width / height) : atanOfSlope(height / width);
  if (hasMinus(x)) angle = Math.PI - angle;
  return hasMinus(y) ? -angle : angle;
}
