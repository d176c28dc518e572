import { BINARY } from './binary.ts';

/** The exports of xxh64.wat. */
interface Exports {
  readonly memory: WebAssembly.Memory;
  begin(): void;
  update(end: number): void;
  finish(end: number, length: number): bigint;
}

/** A whole number of stripes, and few enough to stay in the processor's cache between copying and hashing. */
const PIECE_BYTES = 16_384;

// Compiled synchronously, which browsers allow for a module under 4 kB. The usual way needs a top-level `await`,
// and bundlers cannot put that in a classic worker, which is what Vite builds by default.
const instance = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(BINARY)));
const { memory, begin, update, finish } = instance.exports as unknown as Exports;
const piece = new Uint8Array(memory.buffer, 0, PIECE_BYTES);

/** XXH64, with seed 0. */
export function hash64(bytes: Uint8Array): bigint {
  const { length } = bytes;
  let at = 0;
  begin();
  for (; length - at > PIECE_BYTES; at += PIECE_BYTES) {
    piece.set(bytes.subarray(at, at + PIECE_BYTES));
    update(PIECE_BYTES);
  }
  piece.set(at === 0 ? bytes : bytes.subarray(at));
  return BigInt.asUintN(64, finish(length - at, length));
}
