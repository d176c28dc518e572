/** The recent fastest transit stands for the link itself; anything over it is jitter. */
const FLOOR_WINDOW_MS = 600;
/** How long jitter is remembered, in samples: about half a minute of play. */
const MEMORY_SAMPLES = 600;
/** Being late with one message in a hundred is as bad as a hundredth of this much more delay. */
const LATENESS_COST_MS = 2000;
/** For timers and turns of the event loop, which a quiet link gives no warning of. */
const BASE_MARGIN_MS = 12;
/** Until the link is known, it is taken to have shown this much jitter. */
const PRIOR_JITTER_MS = 25;
const PRIOR_WEIGHT = 0.3;

const BINS = 40;
const EDGES_MS = Array.from({ length: BINS }, (_, bin) => (3 * (1.18 ** (bin + 1) - 1)) / 0.54);

/**
 * How long to allow for a message's way in one direction. A transit is the receiver's clock less the
 * sender's, so it includes their offset; following it follows drift too, and no clocks need setting.
 */
export class Allowance {
  /** The fastest recent transit. */
  floorMs = 0;
  private marginMs = 0;
  /** Rising transits, each the fastest since its time. */
  private readonly lows: { readonly transitMs: number; readonly atMs: number }[] = [];
  private readonly jitter = new Float64Array(BINS);

  constructor() {
    this.count(PRIOR_JITTER_MS, PRIOR_WEIGHT);
  }

  get targetMs(): number {
    return this.floorMs + this.marginMs;
  }

  /** A new connection may be to another clock. What is known of the jitter still holds. */
  restart(transitMs: number, nowMs: number): void {
    this.lows.length = 0;
    this.add(transitMs, nowMs);
  }

  add(transitMs: number, nowMs: number): void {
    const { lows } = this;
    if (lows.length > 0) this.count(transitMs - this.floorMs, 1);
    while (lows.length > 0 && lows[lows.length - 1].transitMs >= transitMs) lows.pop();
    lows.push({ transitMs, atMs: nowMs });
    while (lows[0].atMs < nowMs - FLOOR_WINDOW_MS) lows.shift();
    this.floorMs = lows[0].transitMs;
  }

  /** Picks the margin with the least delay plus lateness, which passes over spikes too rare to cover. */
  private count(jitterMs: number, weight: number): void {
    const { jitter } = this;
    let hit = 0;
    while (hit < BINS - 1 && EDGES_MS[hit] < jitterMs) hit++;
    jitter[hit] += weight;
    let total = 0;
    for (let bin = 0; bin < BINS; bin++) total += jitter[bin] *= 1 - 1 / MEMORY_SAMPLES;
    let late = total;
    let leastCostMs = Number.POSITIVE_INFINITY;
    for (let bin = 0; bin < BINS && EDGES_MS[bin] < leastCostMs; bin++) {
      late -= jitter[bin];
      const costMs = EDGES_MS[bin] + (LATENESS_COST_MS * late) / total;
      if (costMs >= leastCostMs) continue;
      leastCostMs = costMs;
      this.marginMs = EDGES_MS[bin] + BASE_MARGIN_MS;
    }
  }
}
