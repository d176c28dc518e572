import type { Duplex } from 'node:stream';

/** RFC 6455, section 5.2: the first byte of a whole binary message, and of a pong. */
export const BINARY = 0x82;
export const PONG = 0x8a;
/** The longest payloads whose length fits the second byte, and the two bytes after it. */
const SHORT_BYTES = 125;
const MEDIUM_BYTES = 0xffff;
const PAGE_BYTES = 8 * 1024;
const NOTHING = Buffer.alloc(0);

function frameOf(firstByte: number, payload: Uint8Array): Buffer {
  const { length } = payload;
  const headerBytes = length <= SHORT_BYTES ? 2 : length <= MEDIUM_BYTES ? 4 : 10;
  const frame = Buffer.allocUnsafe(headerBytes + length);
  frame[0] = firstByte;
  if (length <= SHORT_BYTES) {
    // Nearly every message is a few bytes long, and for those a loop is quicker than `set`.
    frame[1] = length;
    for (let at = 0; at < length; at++) frame[2 + at] = payload[at];
    return frame;
  }
  frame[1] = length <= MEDIUM_BYTES ? 126 : 127;
  if (length <= MEDIUM_BYTES) frame.writeUInt16BE(length, 2);
  else frame.writeBigUInt64BE(BigInt(length), 2);
  frame.set(payload, headerBytes);
  return frame;
}

/**
 * Writes a server's WebSocket frames, each in one write where ws would take two. A write that has to wait in
 * a stream takes hundreds of bytes however short it is, and keeps a slab of Node's buffer pool alive. So while
 * the stream is behind, frames are packed into pages, and `backlog` is then also the memory that they take.
 */
export class FrameWriter {
  private pages: Buffer[] = [];
  private pagedBytes = 0;

  /** `isOpen` is false once ws has sent its close frame, which nothing may follow. */
  constructor(
    private readonly stream: Duplex,
    private readonly isOpen: () => boolean,
  ) {}

  get backlog(): number {
    return this.stream.writableLength + this.pagedBytes;
  }

  write(firstByte: number, payload: Uint8Array): void {
    const frame = frameOf(firstByte, payload);
    if (this.backlog === 0) {
      this.stream.write(frame);
      return;
    }
    // An empty write calls back when everything before it has left.
    if (this.pagedBytes === 0) this.stream.write(NOTHING, () => this.flush());
    for (let copied = 0; copied < frame.length; ) {
      const at = this.pagedBytes % PAGE_BYTES;
      if (at === 0) this.pages.push(Buffer.allocUnsafeSlow(PAGE_BYTES));
      const count = frame.copy(this.pages[this.pages.length - 1], at, copied);
      copied += count;
      this.pagedBytes += count;
    }
  }

  /** Hands every page to the stream at once, so that a frame of ws's own never lands inside one of these. */
  flush(): void {
    const { pages, pagedBytes, stream } = this;
    this.pages = [];
    this.pagedBytes = 0;
    if (!this.isOpen()) return;
    stream.cork();
    for (const [index, page] of pages.entries())
      stream.write(page.subarray(0, pagedBytes - index * PAGE_BYTES));
    stream.uncork();
  }
}
