/** A peer goes on closing turns while it is up to this far behind, so that a hiccup of its own stalls nobody. */
const MAX_BEHIND_MS = 1500;
/** A machine that needs this share of a turn's length to run it has no time left to catch up. */
const SLOW_SHARE = 0.95;

export const isSlowMachine = (turnCostMs: number, stepMs: number): boolean =>
  turnCostMs > SLOW_SHARE * stepMs;

/**
 * How many turns a peer may close beyond the last that it has run. A match that waits therefore slows to its
 * slowest machine. That machine would always use its whole lead, and each turn of it is input lag, so it gets
 * only what its link needs.
 */
export function leadTurns(delayMs: number, stepMs: number, turnCostMs: number): number {
  if (!isSlowMachine(turnCostMs, stepMs)) return Math.ceil((delayMs + MAX_BEHIND_MS) / stepMs);
  return Math.ceil(delayMs / turnCostMs) + 1;
}
