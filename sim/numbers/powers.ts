// The order of the operations here is part of the replay format, so do not rearrange them.
import {
  exponentOf,
  hasMinus,
  LN2_HIGH,
  LN2_LOW,
  powerOfTwo,
  timesPowerOfTwo,
  withSignOf,
} from './doubles.ts';
import { log } from './logarithms.ts';

export const MAX_SQUARED_EXPONENT = 1024;

export function exp(x: number): number {
  if (x > 710) return Infinity;
  if (x < -746) return 0;
  const twos = Math.floor(x * Math.LOG2E + 0.5);
  const r = x - twos * LN2_HIGH - twos * LN2_LOW;
  const end = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)));
  const tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * end)));
  const series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))));
  return timesPowerOfTwo(series, twos);
}

export function expm1(x: number): number {
  if (x === 0) return x;
  if (!(Math.abs(x) < 1)) return exp(x) - 1;
  // Near 0, subtracting 1 from exp would cancel most bits, so this is the Taylor series without its 1.
  let series = 1;
  for (let term = 19; term > 2; term--) series = 1 + series * (x / term);
  return x + x * (x / 2) * series;
}

export function pow(base: number, exponent: number): number {
  const whole = Number.isInteger(exponent);
  if (whole && Math.abs(exponent) <= MAX_SQUARED_EXPONENT) {
    // By squaring, so that pow(10, 3) is 1000 and not a neighbour of it.
    let result = 1;
    for (let left = Math.abs(exponent), factor = base; left > 0; left >>= 1, factor *= factor) {
      if (left & 1) result *= factor;
    }
    return exponent < 0 ? 1 / result : result;
  }
  if (base < 0 && base > -Infinity && !whole && Number.isFinite(exponent)) return NaN;
  const size = exponent === 0.5 ? Math.sqrt(Math.abs(base)) : exp(exponent * log(Math.abs(base)));
  return hasMinus(base) && Math.abs(exponent % 2) === 1 ? -size : size;
}

export function cbrt(x: number): number {
  const size = Math.abs(x);
  if (!(size > 0 && size < Infinity)) return x;
  const twos = Math.floor(exponentOf(size) / 3);
  const cube = timesPowerOfTwo(size, -3 * twos);
  let guess = 1 + cube / 7;
  for (let step = 0; step < 3; step++) guess = (2 * guess + cube / (guess * guess)) / 3;
  // A guess of 17 bits has an exact cube, and so an exact error. Correcting for that error leaves only
  // the last rounding, which is why the root of a perfect cube comes out exact.
  const root = Math.round(guess * 65536) / 65536;
  const rootCubed = root * root * root;
  const error = (cube - rootCubed) / rootCubed;
  const correction = error * (1 / 3 - error * (1 / 9 - error * (5 / 81)));
  return withSignOf(x, (root + root * correction) * powerOfTwo(twos));
}

export function hypotOfThree(x: number, y: number, z = 0): number {
  const sum = x * x + y * y + z * z;
  if (sum > 1e-290 && sum < 1e290) return Math.sqrt(sum);
  const scale = powerOfTwo(sum > 1 ? -600 : 600);
  const a = x * scale;
  const b = y * scale;
  const c = z * scale;
  return Math.sqrt(a * a + b * b + c * c) / scale;
}

/** Unlike `hypotOfThree`, this lets an infinite part outweigh a NaN, as `Math.hypot` does. */
export function hypotOfMany(parts: readonly number[]): number {
  let largest = 0;
  for (const part of parts) if (Math.abs(part) > largest) largest = Math.abs(part);
  if (largest === Infinity) return Infinity;
  const scale = powerOfTwo(largest > 1e140 ? -600 : largest < 1e-140 ? 600 : 0);
  // Kahan summation, so that the error does not grow with the number of parts.
  let sum = 0;
  let excess = 0;
  for (const part of parts) {
    const square = part * scale * (part * scale) - excess;
    const next = sum + square;
    excess = next - sum - square;
    sum = next;
  }
  return Math.sqrt(sum) / scale;
}
