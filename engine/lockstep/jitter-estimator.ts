/** The recent fastest transit stands for the link itself; anything over it is jitter. */
const FLOOR_WINDOW_MS = 600;
/** How long jitter is remembered, in samples: about half a minute of play. */
const MEMORY_SAMPLES = 600;
/** Until the link is known, it is taken to have shown this much jitter. */
const PRIOR_JITTER_MS = 25;
const PRIOR_WEIGHT = 0.6;
/**
 * A new link is also taken to have carried this many punctual messages, so that one early spike does not set
 * the margin.
 */
const PRIOR_QUIET = 20;

/**
 * A margin over this is kept only while jitter that large has been seen lately, so delay falls soon after a
 * bad patch.
 */
const STEADY_MARGIN_MS = 60;
const PEAK_SAMPLES = 30;

const BINS = 40;
/** The upper edges of the jitter histogram's bins. The first is 1 ms wide, and each is 18% wider than the last. */
const EDGES_MS = Array.from({ length: BINS }, (_, bin) => (3 * (1.18 ** (bin + 1) - 1)) / 0.54);

/** How a margin is chosen. */
export interface MarginPolicy {
  /**
   * The margin minimises `margin + latenessCostMs × share of late messages`. At 2,000, 20 ms more is worth 1%
   * fewer late ones.
   */
  readonly latenessCostMs: number;
  /** Always added, for late timers and a busy event loop, which the link's own jitter does not show. */
  readonly baseMs: number;
}

/**
 * Estimates how long to allow for a message in one direction: the link's fastest recent transit, plus a
 * margin for jitter. A transit is the receiver's clock on arrival less the sender's on sending, so it
 * includes the offset between the two clocks. The estimate therefore follows drift too, and no clock needs
 * setting.
 */
export class JitterEstimator {
  /** The fastest recent transit. */
  floorMs = 0;
  private marginMs = 0;
  private heardMs = 0;
  /** The worst jitter of this run of samples, and of the one before. */
  private readonly peaks = { present: 0, earlier: 0, samples: 0 };
  private lastAtMs = 0;
  /** A sliding-window minimum: each entry is the fastest transit seen since its time. */
  private readonly lows: { readonly transitMs: number; readonly atMs: number }[] = [];
  private readonly jitter = new Float64Array(BINS);

  constructor(public policy: MarginPolicy) {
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
    // A silence counts as a short time. The messages that end an outage were all delayed by it, and would
    // otherwise push the link's true floor out of the window.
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
      const costMs = EDGES_MS[bin] + (this.policy.latenessCostMs * late) / total;
      if (costMs >= leastCostMs) continue;
      leastCostMs = costMs;
      this.marginMs = Math.min(EDGES_MS[bin], mostMs) + this.policy.baseMs;
    }
  }
}
