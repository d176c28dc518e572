import { FLOAT64, INT32, SMALL_INT, SMALL_INTS } from './format.ts';

/** The buffer behind an encoder. Unlike `Writer` it lends its bytes, so that no turn copies or allocates. */
export class Output {
  length = 0;
  private buffer = new Uint8Array(256);
  private view = new DataView(this.buffer.buffer);
  private lent = this.buffer.subarray(0, 0);

  /** What was written, until the next write. */
  get bytes(): Uint8Array {
    if (this.lent.length !== this.length) this.lent = this.buffer.subarray(0, this.length);
    return this.lent;
  }

  byte(value: number): void {
    this.need(1);
    this.buffer[this.length++] = value;
  }

  /** LEB128, below 2^32. */
  uint(value: number): void {
    this.need(5);
    this.length = this.put(value, this.length);
  }

  number(value: number): void {
    this.need(9);
    const { buffer, length } = this;
    if ((value | 0) !== value || (value === 0 && 1 / value < 0)) {
      buffer[length] = FLOAT64;
      this.view.setFloat64(length + 1, value, true);
      this.length = length + 9;
    } else if (value >= 0 && value < SMALL_INTS) {
      buffer[length] = SMALL_INT + value;
      this.length = length + 1;
    } else {
      buffer[length] = INT32;
      this.view.setInt32(length + 1, value, true);
      this.length = length + 5;
    }
  }

  /** UTF-16 units, so that a lone surrogate survives. */
  string(text: string): void {
    const count = text.length;
    this.need(5 + 3 * count);
    let at = this.put(count, this.length);
    for (let index = 0; index < count; index++) at = this.put(text.charCodeAt(index), at);
    this.length = at;
  }

  raw(bytes: Uint8Array): void {
    this.need(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  private put(value: number, start: number): number {
    let at = start;
    let rest = value;
    for (; rest > 127; rest >>>= 7) this.buffer[at++] = rest | 128;
    this.buffer[at] = rest;
    return at + 1;
  }

  private need(extra: number): void {
    if (this.length + extra > this.buffer.length) this.grow(extra);
  }

  private grow(extra: number): void {
    const larger = new Uint8Array(Math.ceil((this.length + extra) * 1.5));
    larger.set(this.buffer);
    this.buffer = larger;
    this.view = new DataView(larger.buffer);
    this.lent = larger.subarray(0, 0);
  }
}
