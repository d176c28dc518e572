import { Writer } from '../../sim/bytes.ts';
import { checksumOf } from '../../sim/hash.ts';
import { HANDSHAKE, joined, type Secrets } from './packet.ts';

export const NONCE_BYTES = 8;
export const NO_NONCE = new Uint8Array(NONCE_BYTES);
const KINDS = ['connect', 'cookie', 'confirm', 'pair', 'accept', 'challenge', 'probe', 'echo'] as const;
const QUICK_RETRIES = 30;

/**
 * Every handshake message has the same size, so that a forged sender address cannot be used for
 * amplification.
 */
export interface Handshake {
  readonly kind: (typeof KINDS)[number];
  readonly own: Uint8Array;
  /** The nonce of the end that it is sent to, where the sender knows it. */
  readonly other: Uint8Array;
}

export const isHandshake = (packet: Uint8Array): boolean => packet[0] >= HANDSHAKE;

export function writeHandshake(kind: Handshake['kind'], own: Uint8Array, other: Uint8Array = NO_NONCE) {
  return joined(Uint8Array.of(HANDSHAKE + KINDS.indexOf(kind)), own, other);
}

export function readHandshake(packet: Uint8Array): Handshake | undefined {
  const kind = KINDS[packet[0] - HANDSHAKE];
  if (!kind || packet.length !== 1 + 2 * NONCE_BYTES) return undefined;
  return { kind, own: packet.subarray(1, 1 + NONCE_BYTES), other: packet.subarray(1 + NONCE_BYTES) };
}

/** How long to wait for an answer to this try. */
export const retryMs = (tries: number): number => (tries < QUICK_RETRIES ? 100 : 500);

/**
 * For a transport that authenticates packets itself. These tags only tell one link's packets from another's.
 */
export function plainSecrets(random: Secrets['random']): Secrets {
  return { random, tag: (key, bytes) => checksumOf(joined(key, bytes)) };
}

/** A nonce that its maker can check later without having kept it. */
export function signedNonce(secrets: Secrets, key: Uint8Array, subject: Uint8Array): Uint8Array {
  const half = (which: number): number => secrets.tag(key, joined(Uint8Array.of(which), subject));
  return new Writer().uint32(half(0)).uint32(half(1)).take();
}
