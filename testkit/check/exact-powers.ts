// The language lets each engine round `**` and `Math.pow` in its own way. For the operands accepted here, they
// all give the exact or the correctly rounded result; test/system/powers.test.ts holds them to that.
import { exponentOf, powerOfTwo } from '../../sim/numbers/doubles.ts';

const SAFE_EXPONENTS = [0, 0.5, 1, 2];
const MAX_EXPONENT = 1023;

function isSafeWhole(base: number, exponent: number): boolean {
  let product = 1;
  for (let left = exponent; left > 0 && Number.isSafeInteger(product); left--) product *= base;
  return Number.isSafeInteger(product);
}

/** Whether every engine gives the same bits for `base ** exponent`. */
export function isPortablePower(base: unknown, exponent: unknown): boolean {
  if (typeof base === 'bigint' || SAFE_EXPONENTS.includes(exponent as number)) return true;
  // Converting an object here would call its `valueOf` a second time.
  if (typeof base !== 'number' || typeof exponent !== 'number') return false;
  // The language itself fixes the results for zero, the infinities and NaN.
  if (base === 0 || base === 1 || !Number.isFinite(base) || !Number.isFinite(exponent)) return true;
  if (!Number.isInteger(exponent)) return base < 0;
  const size = Math.abs(base);
  const twos = exponentOf(size);
  if (Math.abs(twos) < MAX_EXPONENT && size === powerOfTwo(twos)) return true;
  return Number.isInteger(base) && exponent > 0 && isSafeWhole(base, exponent);
}
