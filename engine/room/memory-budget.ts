/** A reservation this small is always granted, so that large setups cannot keep ordinary rooms out. */
const ALWAYS_GRANTED_BYTES = 16 * 1024;

/** The memory for one payload, such as a room's setup or its snapshot. It starts at no bytes. */
export interface Reservation {
  /** Returns false, and changes nothing, if the budget cannot cover the growth. Shrinking always succeeds. */
  tryResize(bytes: number): boolean;
  /** Goes over the budget if need be, for a payload without which a match under way would be lost. */
  resize(bytes: number): void;
  release(): void;
}

/** The memory that all the rooms of a relay share for their setups and snapshots. */
export class MemoryBudget {
  private used = 0;

  constructor(readonly limitBytes = Number.POSITIVE_INFINITY) {}

  get usedBytes(): number {
    return this.used;
  }

  reserve(): Reservation {
    let held = 0;
    const resize = (bytes: number): void => {
      this.used += bytes - held;
      held = bytes;
    };
    const tryResize = (bytes: number): boolean => {
      const fits = bytes <= Math.max(held, ALWAYS_GRANTED_BYTES, this.limitBytes - this.used + held);
      if (fits) resize(bytes);
      return fits;
    };
    return { tryResize, resize, release: () => resize(0) };
  }
}
