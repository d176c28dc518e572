import { RateLimiter } from '../../engine/time/rate-limiter.ts';

const MIN_BYTES_PER_MS = 96;
const MAX_BYTES_PER_MS = 1024;
/** Sending may run this far ahead of the rate, since timers are coarse. */
const BURST_MS = 16;
/** With this gain the rate still rises at 25% loss, where backing off at each loss would all but stop. */
const GAIN = 1.5;
const MIN_SAMPLE_MS = 50;

/**
 * Paces the pieces that are not repeated in every packet, a little faster than they have lately been
 * arriving.
 */
export class SendPacer {
  private readonly limiter = new RateLimiter(BURST_MS);
  private bytesPerMs = MIN_BYTES_PER_MS;
  private sampleFromMs = Number.NEGATIVE_INFINITY;
  private sampleBytes = 0;

  get opensAtMs(): number {
    return this.limiter.paidAt;
  }

  spend(bytes: number, nowMs: number): void {
    this.limiter.spend(bytes / this.bytesPerMs, nowMs);
  }

  delivered(bytes: number, nowMs: number, rttMs: number): void {
    this.sampleBytes += bytes;
    const spanMs = nowMs - this.sampleFromMs;
    if (spanMs < Math.max(MIN_SAMPLE_MS, rttMs)) return;
    const wanted = (GAIN * this.sampleBytes) / spanMs;
    this.bytesPerMs = Math.min(MAX_BYTES_PER_MS, Math.max(MIN_BYTES_PER_MS, wanted));
    this.sampleFromMs = nowMs;
    this.sampleBytes = 0;
  }
}
