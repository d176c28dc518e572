// Only + - * / %, sqrt and rounding are used here: every engine agrees on those to the last bit.
// The order of the operations is part of the replay format, so do not rearrange them.

// π/2 and ln 2 in two parts. The first has few enough bits that its multiples are exact.
const HALF_PI_HIGH = 1.5707963267341256;
const HALF_PI_LOW = 6.077100506506192e-11;
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
const MAX_EXACT_ANGLE = 1e6;
const MAX_SQUARED_EXPONENT = 1024;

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

const powerOfTwo = (exponent: number): number => POWERS_OF_TWO[exponent + 1023];

/** The sine of `x` plus some right angles, by Taylor series within 45° of the nearest one. */
function sine(x: number, rightAngles: number): number {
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
function oddSeries(s: number): number {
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

const hasMinus = (x: number) => x < 0 || Object.is(x, -0);

function atan2(y: number, x: number): number {
  const width = Math.abs(x);
  const height = Math.abs(y);
  let angle: number;
  if (height === width) angle = height === 0 ? 0 : Math.PI / 4;
  else angle = height > width ? Math.PI / 2 - atanOfSlope(width / height) : atanOfSlope(height / width);
  if (hasMinus(x)) angle = Math.PI - angle;
  return hasMinus(y) ? -angle : angle;
}

function hypot(x: number, y: number, z = 0): number {
  const sum = x * x + y * y + z * z;
  if (sum > 1e-290 && sum < 1e290) return Math.sqrt(sum);
  const scale = powerOfTwo(sum > 1 ? -600 : 600);
  const a = x * scale;
  const b = y * scale;
  const c = z * scale;
  return Math.sqrt(a * a + b * b + c * c) / scale;
}

function exp(x: number): number {
  if (x > 710) return Infinity;
  if (x < -746) return 0;
  const twos = Math.floor(x * Math.LOG2E + 0.5);
  const r = x - twos * LN2_HIGH - twos * LN2_LOW;
  const end = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)));
  const tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * end)));
  const series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))));
  // In two halves, as the whole power may not be a double even where the result is.
  return series * powerOfTwo(twos >> 1) * powerOfTwo(twos - (twos >> 1));
}

function log(x: number): number {
  if (!(x > 0 && x < Infinity)) return x === 0 ? -Infinity : x > 0 ? x : NaN;
  const shift = x < 1e-300 ? 128 : x > 1e300 ? -128 : 0;
  const normal = shift === 0 ? x : x * powerOfTwo(shift);
  scratch.setFloat64(0, normal * Math.SQRT2);
  const exponent = (scratch.getUint32(0) >>> 20) - 1023;
  const nearOne = normal * powerOfTwo(-exponent);
  const ratio = (nearOne - 1) / (nearOne + 1);
  const twos = exponent - shift;
  return twos * LN2_HIGH + (2 * ratio * oddSeries(ratio * ratio) + twos * LN2_LOW);
}

function pow(base: number, exponent: number): number {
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
  /** The length of a vector of two or three parts. */
  hypot,
  /** e to the power of `x`. */
  exp,
  /** The natural logarithm. */
  log,
  /** `base` to the power of `exponent`: use it in place of the `**` operator too. */
  pow,
} as const;
