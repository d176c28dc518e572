// Reads single records, and checks them.
import { Inflate } from 'fflate';
import { malformed, Reader } from '../../sim/bytes.ts';
import { LockstepError } from '../../sim/errors.ts';
import { checksumOf } from '../../sim/hash.ts';
import { DEFLATED, HEAD_BYTES, MAX_BODY_BYTES, TAIL_BYTES } from './format.ts';

/** Bytes that are read in pieces, so that a long file never has to be in memory. A `Uint8Array` is one. */
export interface ByteSource {
  readonly length: number;
  subarray(start: number, end: number): Uint8Array;
}

export interface Head {
  readonly kind: number;
  readonly deflated: boolean;
  readonly turn: number;
  readonly count: number;
  /** Where the record starts, and where the next one does. */
  readonly start: number;
  readonly end: number;
}

// Deflate packs at most 1,032 bytes into one, so a slice of this size overshoots a limit by 17 MB at worst.
const INFLATE_SLICE_BYTES = 16 * 1024;

/** Returns nothing if the source ends within the record. The head's own checksum tells that from a bad length. */
export function headAt(source: ByteSource, start: number): Head | undefined {
  if (start + HEAD_BYTES > source.length) return undefined;
  const bytes = source.subarray(start, start + HEAD_BYTES);
  const reader = new Reader(bytes);
  const [kind, length, turn, rest] = [reader.byte(), reader.uint32(), reader.uint32(), reader.uint32()];
  if (rest >>> 16 !== (checksumOf(bytes.subarray(0, -2)) & 0xffff))
    throw malformed('a record fails its checksum');
  if (length > MAX_BODY_BYTES) throw tooLarge(turn, MAX_BODY_BYTES);
  const end = start + HEAD_BYTES + length + TAIL_BYTES;
  if (end > source.length) return undefined;
  return {
    kind: kind & ~DEFLATED,
    deflated: (kind & DEFLATED) !== 0,
    turn,
    count: rest & 0xffff,
    start,
    end,
  };
}

/** The body as it is stored. */
export function storedBody(source: ByteSource, { start, end, deflated, turn }: Head): Uint8Array {
  const record = source.subarray(start, end);
  const checked = record.subarray(0, -TAIL_BYTES);
  if (new Reader(record, checked.length).uint32() !== checksumOf(checked))
    throw malformed('a record fails its checksum');
  const body = checked.subarray(HEAD_BYTES);
  if (deflated && new Reader(body).uint32() > MAX_BODY_BYTES) throw tooLarge(turn, MAX_BODY_BYTES);
  return body;
}

export function bodyOf(source: ByteSource, head: Head): Uint8Array {
  const stored = storedBody(source, head);
  if (!head.deflated) return stored;
  const body = new Uint8Array(new Reader(stored).uint32());
  let length = 0;
  const inflate = new Inflate((part) => {
    if (length + part.length > body.length) throw tooLarge(head.turn, body.length);
    body.set(part, length);
    length += part.length;
  });
  try {
    for (let at = 4; at < stored.length; at += INFLATE_SLICE_BYTES) {
      inflate.push(stored.subarray(at, at + INFLATE_SLICE_BYTES), at + INFLATE_SLICE_BYTES >= stored.length);
    }
  } catch (error) {
    if (error instanceof LockstepError) throw error;
    length = -1;
  }
  if (length !== body.length) throw malformed('a record does not inflate');
  return body;
}

function tooLarge(turn: number, limit: number): LockstepError {
  return new LockstepError(
    'replay-too-large',
    `the replay's record at turn ${turn} grows past its limit of ${limit} bytes`,
  );
}
