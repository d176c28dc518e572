/** Restores a counter of which only the low 16 bits were sent, as the value closest to `near`. */
export const widen = (low: number, near: number): number => near + (((low - near) << 16) >> 16);
