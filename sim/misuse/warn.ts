/** The only use of the host in this folder. A bare JavaScript engine may have no console. */
export function warn(message: string): void {
  globalThis.console?.warn(`lockstep-rts: ${message}`);
}
