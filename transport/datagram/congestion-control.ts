import { RateLimiter } from '../../engine/time/rate-limiter.ts';
import { MAX_PIECE_BYTES } from './packet.ts';

/** How long paced pieces may make other packets wait at the link's bottleneck. */
const QUEUE_MS = 20;
/** While there is no queue, the window grows by at least this share in a round trip. */
const GROWTH = 0.25;
const START_BYTES_PER_MS = 96;
const MAX_BYTES_PER_MS = 4096;
const MIN_WINDOW_BYTES = 3 * MAX_PIECE_BYTES;
/** Sending may run this far ahead of the rate, since timers are coarse. */
const BURST_MS = 8;
/**
 * Where there is no queue, lost bytes count as carried, up to this multiple of those that arrived. The window
 * then still grows at 25% loss, where backing off at each loss would all but stop.
 */
const LOSS_GAIN = 1.4;
const MIN_ROUND_MS = 25;

/** The state of a link when a packet with paced pieces left. */
export interface Departure {
  readonly atMs: number;
  /** With this packet's. */
  readonly inFlightBytes: number;
  readonly deliveredBytes: number;
}

/** What one round trip's acknowledgements showed. */
interface Round {
  readonly fromMs: number;
  windowBytes: number;
  fastestMs: number;
  wasWindowFull: boolean;
}

const roundFrom = (fromMs: number): Round => ({
  fromMs,
  windowBytes: 0,
  fastestMs: Number.POSITIVE_INFINITY,
  wasWindowFull: false,
});

/**
 * Limits the pieces that are not repeated in every packet, so that a transfer fills the link but not its queue.
 *
 * Each acknowledgement gives a rate: the bytes that were in flight, over the round trip that they took. The
 * window is what that rate carries in the link's own round trip plus `QUEUE_MS`. So it grows while the round trip
 * stays short, and shrinks when a queue lengthens it.
 */
export class CongestionControl {
  private readonly limiter = new RateLimiter(BURST_MS);
  /** The round trip with no queue. */
  private baseRttMs = Number.POSITIVE_INFINITY;
  private measuredBytes: number | undefined;
  private deliveredBytes = 0;
  private round = roundFrom(0);
  private lastRoundBytes = 0;

  /** The most that may be sent and not acknowledged. */
  get windowBytes(): number {
    return this.measuredBytes ?? Math.max(MIN_WINDOW_BYTES, START_BYTES_PER_MS * (this.baseRttMs + QUEUE_MS));
  }

  get opensAtMs(): number {
    return this.limiter.paidAt;
  }

  sent(bytes: number, inFlightBytes: number, nowMs: number): Departure {
    const { measuredBytes, deliveredBytes } = this;
    const bytesPerMs = measuredBytes === undefined ? START_BYTES_PER_MS : measuredBytes / this.baseRttMs;
    this.limiter.spend(bytes / Math.min(MAX_BYTES_PER_MS, bytesPerMs), nowMs);
    this.round.wasWindowFull ||= inFlightBytes >= this.windowBytes;
    return { atMs: nowMs, inFlightBytes, deliveredBytes };
  }

  delivered(bytes: number): void {
    this.deliveredBytes += bytes;
  }

  /** Any packet's round trip. */
  observe(rttMs: number): void {
    this.baseRttMs = Math.min(this.baseRttMs, Math.max(1, rttMs));
  }

  /** A packet with paced pieces was acknowledged. Call `delivered` and `observe` first. */
  acknowledged({ atMs, inFlightBytes, deliveredBytes }: Departure, nowMs: number): void {
    const { baseRttMs, round } = this;
    const rttMs = Math.max(baseRttMs, nowMs - atMs);
    const isQueueEmpty = rttMs < baseRttMs + QUEUE_MS / 2;
    const arrivedBytes = this.deliveredBytes - deliveredBytes;
    const carriedBytes = Math.min(inFlightBytes, isQueueEmpty ? LOSS_GAIN * arrivedBytes : arrivedBytes);
    const spareMs = isQueueEmpty ? Math.max(QUEUE_MS, GROWTH * baseRttMs) : QUEUE_MS;
    // Jitter only ever slows a packet down, so the highest estimate is the best.
    round.windowBytes = Math.max(round.windowBytes, (carriedBytes / rttMs) * (baseRttMs + spareMs));
    round.fastestMs = Math.min(round.fastestMs, rttMs);
    this.measuredBytes = Math.max(this.windowBytes, round.windowBytes);
    if (atMs >= round.fromMs && nowMs >= round.fromMs + MIN_ROUND_MS) this.endRound(nowMs);
  }

  private endRound(nowMs: number): void {
    const { windowBytes, fastestMs, wasWindowFull } = this.round;
    const isQueueLong = fastestMs > this.baseRttMs + QUEUE_MS;
    // A sender with little to say has learned nothing about the link's rate, unless even that made a queue.
    if (wasWindowFull || isQueueLong) {
      this.measuredBytes = Math.max(MIN_WINDOW_BYTES, windowBytes, this.lastRoundBytes);
      // A delay that outlasts backing off completely is a new route, or somebody else's queue.
      if (isQueueLong && this.measuredBytes === MIN_WINDOW_BYTES) this.baseRttMs = fastestMs;
    }
    this.lastRoundBytes = windowBytes;
    this.round = roundFrom(nowMs);
  }
}
