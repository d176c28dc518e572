// The order of the operations here is part of the replay format, so do not rearrange them.
import { withSignOf } from './doubles.ts';
import { log, log1p } from './logarithms.ts';
import { exp, expm1 } from './powers.ts';

/** Above this, e to the power of -x is too small to change a sum with e to the power of x. */
const LARGE_EXPONENT = 22;
/** Above this, 1 is too small to change a sum with x². */
const LARGE_VALUE = 1e9;

function halfOfExp(x: number): number {
  if (x < 709) return exp(x) / 2;
  // The half may be a double where the whole is not.
  const root = exp(x / 2);
  return (root / 2) * root;
}

export function sinh(x: number): number {
  const size = Math.abs(x);
  if (size > LARGE_EXPONENT) return withSignOf(x, halfOfExp(size));
  const grown = expm1(size);
  return withSignOf(x, (grown + grown / (grown + 1)) / 2);
}

export function cosh(x: number): number {
  const size = Math.abs(x);
  if (size > LARGE_EXPONENT) return halfOfExp(size);
  if (size > 1) {
    const power = exp(size);
    return (power + 1 / power) / 2;
  }
  const grown = expm1(size);
  return 1 + (grown * grown) / (2 * (grown + 1));
}

export function tanh(x: number): number {
  const size = Math.abs(x);
  if (size > LARGE_EXPONENT) return withSignOf(x, 1);
  const grown = expm1(2 * size);
  return withSignOf(x, size < 1 ? grown / (grown + 2) : 1 - 2 / (grown + 2));
}

export function asinh(x: number): number {
  const size = Math.abs(x);
  if (size > LARGE_VALUE) return withSignOf(x, log(size) + Math.LN2);
  return withSignOf(x, log1p(size + (x * x) / (1 + Math.sqrt(1 + x * x))));
}

export function acosh(x: number): number {
  if (x < 1) return NaN;
  if (x > LARGE_VALUE) return log(x) + Math.LN2;
  const above = x - 1;
  return log1p(above + Math.sqrt(2 * above + above * above));
}

export function atanh(x: number): number {
  const size = Math.abs(x);
  if (size > 1) return NaN;
  return withSignOf(x, log1p((2 * size) / (1 - size)) / 2);
}
