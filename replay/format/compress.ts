// Kept apart from records.ts, so that a page which only saves games bundles no compressor.
import { Deflate } from 'fflate';
import { concat, frame } from './records.ts';

const SMALLEST_COMPRESSED_BYTES = 256;

/** Compresses one record a slice at a time, so that a large keyframe holds up no single turn. */
export class Compression {
  private readonly parts: Uint8Array[] = [];
  // The quickest level: higher ones gain little on columns of numbers.
  private readonly deflate = new Deflate({ level: 1 }, (part) => this.parts.push(part));
  private offset = 0;

  constructor(private readonly body: Uint8Array) {}

  /** Compresses some more, and says whether that was all. */
  advance(maxBytes: number): boolean {
    const { body, offset } = this;
    this.offset = Math.min(body.length, offset + maxBytes);
    if (offset < body.length)
      this.deflate.push(body.subarray(offset, this.offset), this.offset === body.length);
    return this.offset === body.length;
  }

  finish(kind: number, turn: number, count: number): Uint8Array {
    const { body } = this;
    this.advance(body.length);
    const deflated = concat(this.parts);
    if (deflated.length + 4 >= body.length) return frame(kind, turn, count, body);
    return frame(kind, turn, count, deflated, body.length);
  }
}

export function compressedFrame(kind: number, turn: number, count: number, body: Uint8Array): Uint8Array {
  if (body.length < SMALLEST_COMPRESSED_BYTES) return frame(kind, turn, count, body);
  return new Compression(body).finish(kind, turn, count);
}
