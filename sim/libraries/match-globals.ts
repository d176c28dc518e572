/** What `Math.random`, `Date` and `performance.now` follow while a game's rules run. */
export interface MatchGlobals {
  random(): number;
  /** Milliseconds of game time since the match began. */
  nowMs(): number;
}

/** What `lockstep-rts/patch-globals` leaves on `Math`. Its wrappers read `current` on every call. */
export interface GlobalsHook {
  current: MatchGlobals | undefined;
}

/** A registered symbol, so that two copies of this package in one program find the same hook. */
export const GLOBALS_HOOK = Symbol.for('lockstep-rts.patch-globals');

const findHook = () => (Math as { [GLOBALS_HOOK]?: GlobalsHook })[GLOBALS_HOOK];

/** Whether the program has imported `lockstep-rts/patch-globals`. */
export function areGlobalsPatched(): boolean {
  return findHook() !== undefined;
}

/** Whether `Math.random` and the clocks follow a match at this moment. */
export function areGlobalsFollowingMatch(): boolean {
  return findHook()?.current !== undefined;
}

/**
 * Runs `job` with the patched globals following `globals`, or following the host if that is undefined.
 * Calls may nest. In a program that has not patched its globals, this only runs `job`.
 */
export function withMatchGlobals<T>(globals: MatchGlobals | undefined, job: () => T): T {
  const hook = findHook();
  if (!hook) return job();
  const outer = hook.current;
  hook.current = globals;
  try {
    return job();
  } finally {
    hook.current = outer;
  }
}
