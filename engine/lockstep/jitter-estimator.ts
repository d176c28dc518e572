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
const PRIOR_WEIGHT = 0.6;
/** And this many quiet messages, so that one spike among the first few is not taken for the rule. */
const PRIOR_QUIET = 20;

/** A margin over this is kept only while jitter that large has been seen lately: a bad patch is soon forgiven. */
const STEADY_MARGIN_MS = 60;
const PEAK_SAMPLES = 30;

const BINS = 40;
const EDGES_MS = Array.from({ length: BINS }, (_, bin) => (3 * (1.18 ** (bin + 1) - 1)) / 0.54);

/**
 * How long to allow for a message's way in one direction. A transit is the receiver's clock less the
 * sender's, so it includes their offset; following it follows drift too, and no clocks need setting.
 */
export class JitterEstimator {
  /** The fastest recent transit. */
  floorMs = 0;
  private marginMs = 0;
  private heardMs = 0;
  /** The worst jitter of this run of samples, and of the one before. */
  private readonly peaks = { present: 0, earlier: 0, samples: 0 };
  private lastAtMs = 0;
  /** Rising transits, each the fastest since its time. */
  private readonly lows: { readonly transitMs: number; readonly atMs: number }[] = [];
  private readonly jitter = new Float64Array(BINS);

  constructor(private readonly latenessCostMs = LATENESS_COST_MS) {
    this.count(0, PRIOR_QUIET);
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
    // Silence barely ages the floor: the burst that ends an outage says nothing of the link after it.
    this.heardMs += Math.min(nowMs - this.lastAtMs, FLOOR_WINDOW_MS / 4);
    this.lastAtMs = nowMs;
    lows.push({ transitMs, atMs: this.heardMs });
    while (lows[0].atMs < this.heardMs - FLOOR_WINDOW_MS) lows.shift();
    this.floorMs = lows[0].transitMs;
  }

  /** Picks the margin with the least delay plus lateness, which passes over spikes too rare to cover. */
  private count(jitterMs: number, weight: number): void {
    const { jitter, peaks } = this;
    if (++peaks.samples % PEAK_SAMPLES === 0) [peaks.earlier, peaks.present] = [peaks.present, 0];
    peaks.present = Math.max(peaks.present, jitterMs);
    const mostMs = Math.max(STEADY_MARGIN_MS, peaks.present, peaks.earlier);
    let hit = 0;
    while (hit < BINS - 1 && EDGES_MS[hit] < jitterMs) hit++;
    jitter[hit] += weight;
    let total = 0;
    for (let bin = 0; bin < BINS; bin++) total += jitter[bin] *= 1 - 1 / MEMORY_SAMPLES;
    let late = total;
    let leastCostMs = Number.POSITIVE_INFINITY;
    for (let bin = 0; bin < BINS && EDGES_MS[bin] < leastCostMs; bin++) {
      late -= jitter[bin];
      const costMs = EDGES_MS[bin] + (this.latenessCostMs * late) / total;
      if (costMs >= leastCostMs) continue;
      leastCostMs = costMs;
      this.marginMs = Math.min(EDGES_MS[bin], mostMs) + BASE_MARGIN_MS;
    }
  }
}
