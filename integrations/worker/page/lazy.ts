/** A value that is decoded when it is first read, so that a state which is never drawn costs the page nothing. */
export class Lazy<Encoded> {
  private encoded: Encoded | undefined;
  private decoded: unknown;

  constructor(private readonly decode: (encoded: Encoded) => unknown) {}

  get value(): unknown {
    if (this.encoded !== undefined) this.decoded = this.decode(this.encoded);
    this.encoded = undefined;
    return this.decoded;
  }

  /** `undefined` keeps the value as it is. */
  set(encoded: Encoded | undefined): void {
    if (encoded !== undefined) this.encoded = encoded;
  }
}
