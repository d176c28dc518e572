// The order of the operations here is part of the replay format, so do not rearrange them.
import { exponentOf, LN2_HIGH, LN2_LOW, powerOfTwo, timesPowerOfTwo } from './doubles.ts';
import { oddSeries } from './trigonometry.ts';

// The logarithm of 2 to base 10 in two parts. The first has few enough bits that its multiples are exact.
const LOG10_2_HIGH = 0.30102999566361177;
const LOG10_2_LOW = 3.694239077158931e-13;
/** Smaller powers of ten have too few bits to have a whole logarithm. */
const MIN_POWER_OF_TEN = -308;

export function log(x: number): number {
  if (!(x > 0 && x < Infinity)) return x === 0 ? -Infinity : x > 0 ? x : NaN;
  const shift = x < 1e-300 ? 128 : x > 1e300 ? -128 : 0;
  const normal = shift === 0 ? x : x * powerOfTwo(shift);
  const exponent = exponentOf(normal * Math.SQRT2);
  const nearOne = normal * powerOfTwo(-exponent);
  const ratio = (nearOne - 1) / (nearOne + 1);
  const twos = exponent - shift;
  return twos * LN2_HIGH + (2 * ratio * oddSeries(ratio * ratio) + twos * LN2_LOW);
}

/** The natural logarithm of 1 + `x`, where that sum is from √½ to √2. */
function logNearOne(x: number): number {
  const ratio = x / (2 + x);
  const s = ratio * ratio;
  const tail = 2 / 13 + s * (2 / 15 + s * (2 / 17 + s * (2 / 19 + s * (2 / 21))));
  const series = s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11 + s * tail)))));
  // Written as a small correction to `x`, which is exact, so that rounding in the rest hardly matters.
  return x - ratio * (x - series);
}

/** The exponent of the power of two that `x` is within a factor of √2 of. */
function nearestExponent(x: number): number {
  const exponent = exponentOf(x);
  return timesPowerOfTwo(x, -exponent) > Math.SQRT2 ? exponent + 1 : exponent;
}

export function log2(x: number): number {
  if (!(x > 0 && x < Infinity)) return log(x);
  const twos = nearestExponent(x);
  return twos + logNearOne(timesPowerOfTwo(x, -twos) - 1) * Math.LOG2E;
}

export function log10(x: number): number {
  if (!(x > 0 && x < Infinity)) return log(x);
  const twos = nearestExponent(x);
  const rest = logNearOne(timesPowerOfTwo(x, -twos) - 1) * Math.LOG10E;
  const result = twos * LOG10_2_HIGH + (rest + twos * LOG10_2_LOW);
  const whole = Math.round(result);
  if (whole === 0 || whole < MIN_POWER_OF_TEN || Math.abs(result - whole) > 1e-12) return result;
  // People count digits with this function, so it must not fall on the wrong side of a power of ten.
  // The language specifies exactly how such a short numeral is read.
  const power = Number(`1e${whole}`);
  if (x === power) return whole;
  return x < power ? Math.min(result, whole) : Math.max(result, whole);
}

export function log1p(x: number): number {
  if (x === 0) return x;
  if (x > -0.29 && x < 0.41) return logNearOne(x);
  const sum = 1 + x;
  if (!(sum > 0 && sum < Infinity)) return log(sum);
  const twos = nearestExponent(sum);
  const lostInSum = (x - (sum - 1)) / sum;
  return twos * LN2_HIGH + (logNearOne(timesPowerOfTwo(sum, -twos) - 1) + (lostInSum + twos * LN2_LOW));
}
