export const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

/** The square of a distance. Comparing squares needs no root. */
export const squared = (dx: number, dy: number): number => dx * dx + dy * dy;

/** Scrambles two integers into 32 bits that look random. */
export function mix(a: number, b: number): number {
  let bits = Math.imul(a ^ (a >>> 15), 0x2c1b3c6d) ^ Math.imul(b + 1, 0x297a2d39);
  bits = Math.imul(bits ^ (bits >>> 13), 0x5bd1e995);
  return (bits ^ (bits >>> 16)) >>> 0;
}
