import type { Match } from 'lockstep-rts';

/** Two turns further apart than this are a freeze that a player sees. */
const FREEZE_MS = 100;

/** Returns a function that gives the match's freezes a minute so far. */
export function countFreezes(match: Match, clock: { now(): number }): () => number {
  let firstAtMs: number | undefined;
  let lastAtMs = 0;
  let freezes = 0;
  match.on('turn', () => {
    const nowMs = clock.now();
    if (firstAtMs !== undefined && nowMs - lastAtMs > FREEZE_MS) freezes++;
    firstAtMs ??= nowMs;
    lastAtMs = nowMs;
  });
  return () => freezes && (60_000 * freezes) / (lastAtMs - (firstAtMs ?? 0));
}
