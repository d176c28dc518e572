import { expect, test } from 'vitest';
import xxhash from 'xxhash-wasm';
import { compileXxh64 } from '../../scripts/xxh64/compile.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { BINARY } from '../../sim/xxh64/binary.ts';
import { hash64 } from '../../sim/xxh64/xxh64.ts';

test('the hash is that of xxhash-wasm, which release 1 used, at every kind of length and offset', async () => {
  const { h64Raw } = await xxhash();
  const random = createRandom(1);
  const bytes = Uint8Array.from({ length: 300_000 }, () => random.int(0, 255));
  const around = (middle) => Array.from({ length: 141 }, (_, index) => middle - 70 + index);
  const inputs = [70, 2 ** 14, 2 ** 15, 2 ** 16, 2 ** 18]
    .flatMap(around)
    .map((length) => bytes.subarray(length % 7, (length % 7) + length));
  expect(inputs.map(hash64)).toEqual(inputs.map((input) => h64Raw(input)));
});

test('the binary is what `npm run xxh64` writes, and small enough to compile synchronously', async () => {
  expect(BINARY).toEqual(await compileXxh64());
  expect(BINARY.length).toBeLessThan(4000);
});
