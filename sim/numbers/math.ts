// Only + - * / %, sqrt and rounding are used here: every engine agrees on those to the last bit.
// The order of the operations is part of the replay format, so do not rearrange them.
import { acosh, asinh, atanh, cosh, sinh, tanh } from './hyperbolics.ts';
import { log, log1p, log2, log10 } from './logarithms.ts';
import { cbrt, exp, expm1, hypotOfMany, hypotOfThree, pow } from './powers.ts';
import { atan2, sine } from './trigonometry.ts';

// The first signature lets the third part be undefined, as programs written for release 1 may have it.
function hypot(x: number, y: number, z?: number): number;
function hypot(...parts: number[]): number;
function hypot(...given: (number | undefined)[]): number {
  const parts = given as number[];
  return parts.length === 2 || parts.length === 3
    ? hypotOfThree(parts[0], parts[1], parts[2])
    : hypotOfMany(parts);
}

/**
 * The functions of `Math` that differ between engines, made to give the same bits on all of them.
 * Each is within 1e-12 of the true value (relatively, for results above 1). Angles are in radians.
 */
export const math = {
  /** The sine. Beyond ±1,000,000 it loses accuracy, but engines still agree. */
  sin: (x: number): number => sine(x, 0),
  /** The cosine. Beyond ±1,000,000 it loses accuracy, but engines still agree. */
  cos: (x: number): number => sine(x, 1),
  /** The tangent, as the sine over the cosine. */
  tan: (x: number): number => sine(x, 0) / sine(x, 1),
  /** The arcsine. */
  asin: (x: number): number => atan2(x, Math.sqrt((1 - x) * (1 + x))),
  /** The arccosine. */
  acos: (x: number): number => atan2(Math.sqrt((1 - x) * (1 + x)), x),
  /** The arctangent. */
  atan: (x: number): number => atan2(x, 1),
  /** The angle of the vector (`x`, `y`), from -π to π. */
  atan2,
  /** The hyperbolic sine. */
  sinh,
  /** The hyperbolic cosine. */
  cosh,
  /** The hyperbolic tangent. */
  tanh,
  /** The inverse of `sinh`. */
  asinh,
  /** The inverse of `cosh`. */
  acosh,
  /** The inverse of `tanh`. */
  atanh,
  /** The length of a vector of any number of parts. */
  hypot,
  /** The cube root, which is exact for a perfect cube. */
  cbrt,
  /** e to the power of `x`. */
  exp,
  /** `exp(x) - 1`, accurate also near 0. */
  expm1,
  /** The natural logarithm. */
  log,
  /** `log(1 + x)`, accurate also near 0. */
  log1p,
  /** The logarithm to base 2, which is exact for a power of two. */
  log2,
  /** The logarithm to base 10, which is exact for a power of ten. */
  log10,
  /** `base` to the power of `exponent`: use it in place of the `**` operator too. */
  pow,
} as const;
