/** On top of the usual time to an acknowledgement. It leaves room for a packet and its repeat to be lost. */
const MARGIN_MS = 200;
/** An echo that took longer has waited out a failure, and says nothing about the channel as it is now. */
const MAX_ECHO_MS = 1500;
/** How long a channel rests after a failure. Each failure costs a freeze, so one that keeps failing rests longer. */
const MIN_REST_MS = 1000;
const MAX_REST_MS = 32_000;
/** A channel that has worked for this long starts again from the shortest rest. */
const PROVEN_MS = 10_000;
const NEVER = Number.POSITIVE_INFINITY;

/** Decides whether one open channel is fit to carry messages: from a prompt echo until an acknowledgement is late. */
export class ChannelHealth {
  isFit = false;
  private probedAtMs: number | undefined;
  private fitSinceMs = 0;
  private ackMs = 0;
  private restMs = MIN_REST_MS;

  /** `probeAtMs`: when the next probe is due. One is enough, since the channel's link repeats it until it arrives. */
  constructor(public probeAtMs: number) {}

  /** How long an acknowledgement may take. */
  get patienceMs(): number {
    return this.ackMs + MARGIN_MS;
  }

  probed(nowMs: number): void {
    this.probeAtMs = NEVER;
    this.probedAtMs = nowMs;
  }

  echoed(nowMs: number): void {
    if (this.probedAtMs === undefined) return;
    this.ackMs = nowMs - this.probedAtMs;
    this.probedAtMs = undefined;
    this.isFit = this.ackMs <= MAX_ECHO_MS;
    if (this.isFit) this.fitSinceMs = nowMs;
    else this.probeAtMs = nowMs;
  }

  acknowledged(afterMs: number): void {
    this.ackMs += (afterMs - this.ackMs) / 8;
  }

  failed(nowMs: number): void {
    if (nowMs - this.fitSinceMs > PROVEN_MS) this.restMs = MIN_REST_MS;
    this.isFit = false;
    this.probeAtMs = nowMs + this.restMs;
    this.restMs = Math.min(2 * this.restMs, MAX_REST_MS);
  }
}
