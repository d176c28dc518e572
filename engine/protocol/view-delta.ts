// A delta is the new length and then steps, each of which copies from the old bytes and adds new ones:
//
//     uint(2 × copied + jumps)  [int(jump)]  bytes(added)
//
// Added bytes stand in for as many old ones, so a number that changes in place needs no jump.
import { malformed, Reader, Writer } from '../../sim/bytes.ts';

/** A shorter copy costs more than the bytes that it saves. */
const MIN_COPY = 3;
/** A jump loses the present alignment, so it must copy this much more than staying would. */
const MIN_JUMP_GAIN = 12;
const WINDOW = 8;
const STRIDE = 4;

function runLength(a: Uint8Array, aAt: number, b: Uint8Array, bAt: number): number {
  const most = Math.min(a.length - aAt, b.length - bAt);
  let length = 0;
  while (length < most && a[aAt + length] === b[bAt + length]) length++;
  return length;
}

/** Where in `base`, from `start` on, the next few bytes of another array may be. */
function finder(base: Uint8Array, start: number): (bytes: Uint8Array, at: number) => number {
  const shift = Math.clz32(Math.max(16, (base.length - start) >> 1));
  const places = new Int32Array(2 ** (32 - shift));
  const word = (bytes: Uint8Array, at: number): number =>
    bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  const slot = (bytes: Uint8Array, at: number): number =>
    Math.imul(Math.imul(word(bytes, at), 0x9e3779b1) + word(bytes, at + 4), 0x85ebca6b) >>> shift;
  for (let at = base.length - WINDOW; at >= start; at -= STRIDE) places[slot(base, at)] = at;
  return (bytes, at) => (at + WINDOW <= bytes.length ? places[slot(bytes, at)] : 0);
}

/** Depends on nothing but its two arguments. */
export function deltaOf(base: Uint8Array, next: Uint8Array): Uint8Array {
  const out = new Writer().uint(next.length);
  let at = runLength(base, 0, next, 0);
  out.uint(2 * at);
  const find = finder(base, at);
  let addedFrom = at;
  let offset = 0;
  while (at < next.length) {
    let copied = runLength(base, at + offset, next, at);
    let jump = 0;
    if (copied < MIN_JUMP_GAIN) {
      const place = find(next, at);
      const found = runLength(base, place, next, at);
      if (found >= copied + MIN_JUMP_GAIN) {
        jump = place - at - offset;
        copied = found;
      }
    }
    if (copied < MIN_COPY) {
      at++;
      continue;
    }
    out.bytes(next.subarray(addedFrom, at)).uint(2 * copied + (jump === 0 ? 0 : 1));
    if (jump !== 0) out.int(jump);
    offset += jump;
    at += copied;
    addedFrom = at;
  }
  return out.bytes(next.subarray(addedFrom)).take();
}

export function applyDelta(base: Uint8Array, delta: Uint8Array, maxBytes: number): Uint8Array {
  const reader = new Reader(delta);
  const next = new Uint8Array(reader.uint(maxBytes));
  let at = 0;
  for (let offset = 0; reader.remaining > 0; ) {
    const head = reader.uint(2 * (next.length - at) + 1);
    const copied = head >> 1;
    if (head & 1) offset += reader.int();
    const from = at + offset;
    if (from < 0 || from + copied > base.length) throw malformed('a delta copies what is not there');
    next.set(base.subarray(from, from + copied), at);
    const added = reader.bytes(next.length - at - copied);
    next.set(added, at + copied);
    at += copied + added.length;
  }
  if (at < next.length) throw malformed('a delta ends too soon');
  return next;
}
