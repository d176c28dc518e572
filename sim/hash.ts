import xxhash from 'xxhash-wasm';

// Awaited here, once, so that simulations are synchronous.
const { h64Raw } = await xxhash();

/** XXH64, with seed 0. */
export function digestOf(bytes: Uint8Array): bigint {
  return h64Raw(bytes);
}

/** A digest as 16 hex digits: what people see. */
export function hashOfDigest(digest: bigint): string {
  return digest.toString(16).padStart(16, '0');
}

/** The low 32 bits of a digest, unsigned: what the wire and replays carry. */
export function checksumOfHash(digest: bigint): number {
  return Number(BigInt.asUintN(32, digest));
}

export function hashOf(bytes: Uint8Array): string {
  return hashOfDigest(digestOf(bytes));
}

export function checksumOf(bytes: Uint8Array): number {
  return checksumOfHash(digestOf(bytes));
}
