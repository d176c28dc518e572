/** A value that is decoded when it is first read, so that a state which is never drawn costs the page nothing. */
export class Lazy<Encoded> {
  private encoded: Encoded | undefined;
  private outcome: { readonly value?: unknown; readonly error?: unknown } = {};

  /** `decode` is called at most once for each encoding, since it may use the bytes up. */
  constructor(private readonly decode: (encoded: Encoded) => unknown) {}

  get value(): unknown {
    this.decodeNow();
    if ('error' in this.outcome) throw this.outcome.error;
    return this.outcome.value;
  }

  /** `undefined` keeps the value as it is. */
  set(encoded: Encoded | undefined): void {
    if (encoded !== undefined) this.encoded = encoded;
  }

  /** A failure is kept for whoever reads the value. */
  decodeNow(): void {
    const { encoded } = this;
    if (encoded === undefined) return;
    this.encoded = undefined;
    try {
      this.outcome = { value: this.decode(encoded) };
    } catch (error) {
      this.outcome = { error };
    }
  }
}
