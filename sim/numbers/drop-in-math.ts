// `math` must keep the results that stored replays depend on, including a few poor ones. Code that calls `Math`
// expects better, so this file mends those cases and no others.
// The order of the operations here is part of the replay format, so do not rearrange them.
import { exponentOf, powerOfTwo, timesPowerOfTwo } from './doubles.ts';
import { math } from './math.ts';
import { hypotOfMany, MAX_SQUARED_EXPONENT } from './powers.ts';
import { MAX_EXACT_ANGLE, sine } from './trigonometry.ts';

/** The first bits of 2/π: enough to find the quadrant of the largest double. */
const TWO_OVER_PI = BigInt(
  '0x' +
    'a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921c' +
    'fe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980f' +
    'ef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d08',
);
const TWO_OVER_PI_BITS = 1152;
/** How finely a huge angle is measured, in bits of a right angle. */
const FRACTION_BITS = 180;
const SMALLEST_NORMAL = 2.2250738585072014e-308;

/** Like `sine`, but takes whole turns off a huge angle in integers (Payne and Hanek's method). */
function sineOfAny(x: number, rightAngles: number): number {
  const size = Math.abs(x);
  if (!(size > MAX_EXACT_ANGLE && size < Infinity)) return sine(x, rightAngles);
  const exponent = exponentOf(size) - 52;
  const mantissa = BigInt(timesPowerOfTwo(x, -exponent));
  // The bits of 2/π above these only add whole turns, and those below are too small to matter.
  const bits = BigInt.asUintN(
    FRACTION_BITS + 2,
    TWO_OVER_PI >> BigInt(TWO_OVER_PI_BITS - FRACTION_BITS - exponent),
  );
  const product = mantissa * bits;
  const fraction = BigInt.asIntN(FRACTION_BITS, product);
  const quadrant = Number(((product - fraction) >> BigInt(FRACTION_BITS)) & 3n);
  return sine(Number(fraction) * powerOfTwo(-FRACTION_BITS) * (Math.PI / 2), quadrant + rightAngles);
}

function pow(base: number, exponent: number): number {
  const result = math.pow(base, exponent);
  if (!Number.isInteger(exponent)) {
    // `math.pow(4, 1.5)` falls just short of 8, which rounding down would make 7.
    const whole = Math.round(result);
    return whole > 1 && whole < 1e9 && Math.abs(result - whole) < whole * 1e-14 ? whole : result;
  }
  const isTiny = Math.abs(result) < SMALLEST_NORMAL;
  if (!isTiny || Math.abs(exponent) > 2 * MAX_SQUARED_EXPONENT) return result;
  // `math.pow(2, -1024)` is 0, because it divides by a power that overflows. Neither half overflows.
  const half = Math.trunc(exponent / 2);
  return math.pow(base, half) * math.pow(base, exponent - half);
}

function hypot(...parts: number[]): number {
  const length = math.hypot(...parts);
  return Number.isNaN(length) ? hypotOfMany(parts) : length;
}

/** What `lockstep-rts/patch-globals` puts in `Math`. */
export const dropInMath: Record<keyof typeof math, (...operands: number[]) => number> = {
  ...math,
  sin: (x) => sineOfAny(x, 0),
  cos: (x) => sineOfAny(x, 1),
  tan: (x) => sineOfAny(x, 0) / sineOfAny(x, 1),
  pow,
  hypot,
};
