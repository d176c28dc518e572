import type { Random } from '../../sim/numbers/random.ts';

/** A measured round trip at a moment; `null` is a lost packet. */
export interface TraceSample {
  readonly ms: number;
  readonly rttMs: number | null;
}

/** The quality of one player's link. */
export interface LinkConditions {
  /** Default 0. Half of it is spent each way. */
  readonly rttMs?: number;
  /** Each packet takes up to this much more or less, evenly spread. */
  readonly jitterMs?: number;
  /** The share of packets lost each way, from 0 to below 1. */
  readonly loss?: number;
  /** The mean length of a run of lost packets. By default losses are independent. */
  readonly burst?: number;
  /** Round trips in time order, in place of `rttMs`. Each holds until the next, and the trace repeats. */
  readonly trace?: readonly TraceSample[];
  /** The link's rate each way, with IP, TCP and UDP headers. By default it has no limit. */
  readonly bytesPerSecond?: number;
  /** With `bytesPerSecond`: a packet that finds more than this waiting ahead of it is dropped. Default 65,536. */
  readonly queueBytes?: number;
}

function sampleIndexAt(trace: readonly TraceSample[], nowMs: number): number {
  const first = trace[0].ms;
  const spanMs = trace[trace.length - 1].ms - first;
  const atMs = first + (nowMs % (spanMs + spanMs / trace.length || 1));
  let low = 0;
  for (let high = trace.length - 1; low < high; ) {
    const middle = (low + high + 1) >> 1;
    if (trace[middle].ms <= atMs) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** One direction of a link: decides each packet's fate. */
export class VirtualPath {
  /** The round trip of the last packet that got through. */
  rttMs = 0;
  private isLosing = false;

  constructor(
    private readonly conditions: () => LinkConditions,
    private readonly random: Random,
  ) {}

  get isLossless(): boolean {
    const { loss, trace } = this.conditions();
    return !loss && !trace?.length;
  }

  /** How long a packet sent at this time takes, or nothing if it is lost. */
  transitMs(nowMs: number): number | undefined {
    const { rttMs: steadyMs = 0, jitterMs = 0, loss = 0, burst, trace } = this.conditions();
    const rttMs = trace?.length ? trace[sampleIndexAt(trace, nowMs)].rttMs : steadyMs;
    // Two states, whose odds give the wanted share of losses and the wanted length of runs.
    const odds = burst === undefined ? loss : this.isLosing ? 1 - 1 / burst : loss / (1 - loss) / burst;
    this.isLosing = loss > 0 && this.random.float() < odds;
    if (rttMs === null || this.isLosing) return undefined;
    this.rttMs = rttMs;
    return Math.max(0, rttMs / 2 + (jitterMs > 0 ? (2 * this.random.float() - 1) * jitterMs : 0));
  }
}
