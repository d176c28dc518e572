import fc from 'fast-check';

const EDGES = [0, 1, 2, 63, 64, 127, 128, 253, 254, 255];
const byte = fc.oneof(fc.constantFrom(...EDGES), fc.nat(255));
/** Numbers as large as a length can claim to be. */
const huge = fc.integer({ min: 1, max: 8 }).map((length) => [...Array(length).fill(255), 1]);

/** A few splices: at some place, drop some bytes and put others there. */
export const edits = fc.array(
  fc.record({
    at: fc.nat(),
    drop: fc.constantFrom(0, 1, 1, 1, 4, 10_000),
    put: fc.oneof({ weight: 4, arbitrary: fc.array(byte, { maxLength: 2 }) }, huge),
  }),
  { maxLength: 3 },
);

export function edited(sample, splices) {
  const bytes = [...sample];
  for (const { at, drop, put } of splices) bytes.splice(at % (bytes.length + 1), drop, ...put);
  return Uint8Array.from(bytes);
}

/** Any bytes at all, or more often a good sample with a little wrong, which gets further into a decoder. */
export const bytesNear = (samples) =>
  fc.oneof(fc.uint8Array({ maxLength: 64 }), {
    weight: 4,
    arbitrary: fc
      .tuple(fc.constantFrom(...samples), edits)
      .map(([sample, splices]) => edited(sample, splices)),
  });
