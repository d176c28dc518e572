import { malformed } from '../bytes.ts';

/** The bits that hold 0 to `max`. Never none, so that decoding takes time in step with the bytes. */
export function bitsFor(max: number): number {
  return max > 0xffffffff ? 32 + bitsFor(Math.floor(max / 0x100000000)) : 32 - Math.clz32(max | 1);
}

/** The bits that `BitWriter.small` takes. */
export function smallBits(value: number, lowBits: number): number {
  return 2 * bitsFor((value >>> lowBits) + 1) - 1 + lowBits;
}

/** Packs numbers into bytes, lowest bit first. */
export class BitWriter {
  readonly bytes: number[] = [];
  private used = 0;

  bits(value: number, count: number): void {
    for (let rest = value, left = count; left > 0; ) {
      if (this.used === 0) this.bytes.push(0);
      const taken = Math.min(8 - this.used, left);
      this.bytes[this.bytes.length - 1] |= (rest & ((1 << taken) - 1)) << this.used;
      rest = Math.floor(rest / (1 << taken));
      left -= taken;
      this.used = (this.used + taken) & 7;
    }
  }

  flag(value: boolean): boolean {
    this.bits(value ? 1 : 0, 1);
    return value;
  }

  /** An exponential Golomb code for a number below 2^24: the smaller, the shorter. */
  small(value: number, lowBits: number): void {
    const high = (value >>> lowBits) + 1;
    const width = bitsFor(high) - 1;
    this.bits(1 << width, width + 1);
    this.bits(high, width);
    this.bits(value, lowBits);
  }
}

/** Reads what `BitWriter` wrote, and throws on anything else. */
export class BitReader {
  private position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  bits(count: number, max = Infinity): number {
    let value = 0;
    for (let scale = 1, left = count; left > 0; ) {
      const used = this.position & 7;
      const taken = Math.min(8 - used, left);
      value += ((this.bytes[this.position >> 3] >> used) & ((1 << taken) - 1)) * scale;
      scale *= 1 << taken;
      left -= taken;
      this.position += taken;
    }
    return this.within(value, max);
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  small(lowBits: number, max = Infinity): number {
    let width = 0;
    while (!this.flag()) this.within(++width, 24);
    const high = (1 << width) + this.bits(width) - 1;
    return this.within(high * (1 << lowBits) + this.bits(lowBits), max);
  }

  within(value: number, max: number): number {
    if (value < 0 || value > max || this.position > this.bytes.length * 8) throw malformed('a bad command');
    return value;
  }

  /** Only zeros may follow, up to the end of the byte. */
  end(): void {
    this.bits(-this.position & 7, 0);
    this.within(this.bytes.length * 8, this.position);
  }
}
