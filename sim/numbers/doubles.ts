// Exact ways to take a double apart and to scale it, for the functions of `math`.

// ln 2 in two parts. The first has few enough bits that its multiples are exact.
export const LN2_HIGH = 0.6931471803691238;
export const LN2_LOW = 1.9082149292705877e-10;

const scratch = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/** Every power of two that is a normal double. Looking one up is faster than assembling its bits. */
const POWERS_OF_TWO = /* @__PURE__ */ (() => {
  const powers = new Float64Array(2047).fill(1);
  for (let step = 1; step <= 1023; step++) {
    powers[1023 + step] = powers[1022 + step] * 2;
    powers[1023 - step] = powers[1024 - step] / 2;
  }
  return powers;
})();

/** For whole exponents from -1023 to 1023. */
export const powerOfTwo = (exponent: number): number => POWERS_OF_TWO[exponent + 1023];

/** Multiplies in two halves, as the whole power of two may not be a double even where the result is. */
export const timesPowerOfTwo = (x: number, exponent: number): number =>
  x * powerOfTwo(exponent >> 1) * powerOfTwo(exponent - (exponent >> 1));

/** The exponent of the largest power of two that is at most `x`, which must be positive and finite. */
export function exponentOf(x: number): number {
  // The very smallest doubles have no exponent in their bits, so they are scaled up first.
  const shift = x < 1e-300 ? 128 : 0;
  scratch.setFloat64(0, x * powerOfTwo(shift));
  return (scratch.getUint32(0) >>> 20) - 1023 - shift;
}

export const hasMinus = (x: number): boolean => x < 0 || Object.is(x, -0);

export const withSignOf = (x: number, size: number): number => (hasMinus(x) ? -size : size);
