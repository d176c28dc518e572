import { hash64 } from './xxh64/xxh64.ts';

export { hash64 };

/** A hash as 16 hex digits: what people see. */
export function hexOf(hash: bigint): string {
  return hash.toString(16).padStart(16, '0');
}

/** The low 32 bits of a hash, unsigned: what the wire and replays carry. */
export function checksumOfHash(hash: bigint): number {
  return Number(BigInt.asUintN(32, hash));
}

export function hashOf(bytes: Uint8Array): string {
  return hexOf(hash64(bytes));
}

export function checksumOf(bytes: Uint8Array): number {
  return checksumOfHash(hash64(bytes));
}
