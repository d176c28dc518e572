import { JitterEstimator } from '../../lockstep/jitter-estimator.ts';
import { MAX_DELAY_MS } from '../../protocol/messages.ts';
import { widen } from '../../protocol/serial-number.ts';
import type { Heartbeat, Report } from '../messages.ts';

/**
 * How much delay is worth avoiding one late arrival. Higher than in a room, since any one link can stall a
 * mesh.
 */
const LATENESS_COST_MS = 2500;
/**
 * The jitter seen so far understates the worst to come, so a margin above that of a quiet link is raised by
 * this share.
 */
const HEADROOM = 0.7;
const MAX_HEADROOM_MS = 130;
const QUIET_MARGIN_MS = 48;
/** A longer run of lost heartbeats is an outage, which no delay should try to cover. */
const MAX_LOST_HEARTBEATS = 12;
/** So that one delayed heartbeat is not taken for the link's own transit. */
const SAMPLES_TO_MEASURE = 3;

/**
 * Estimates one link's round trip, its jitter and the offset between the two peers' clocks, from the time
 * stamps on heartbeats. Stamps are on a link clock, which each end starts at zero when the link opens.
 */
export class LinkEstimator {
  /** The other peer's newest report on how this peer's heartbeats arrive there. */
  reported: Report | undefined;
  /** The time stamp of the other peer's newest heartbeat. */
  stampMs = 0;
  /** The last turn that the other peer has closed, by its newest heartbeat. */
  closed = 0;
  private readonly inbound = new JitterEstimator({ latenessCostMs: LATENESS_COST_MS, baseMs: 12 });
  private openedAtMs = 0;
  private samples = 0;

  get isMeasured(): boolean {
    return this.reported !== undefined && this.samples >= SAMPLES_TO_MEASURE;
  }

  get rttMs(): number {
    return this.reported ? Math.max(0, this.inbound.floorMs + this.reported.floorMs) : 0;
  }

  /** The delay that this link needs if both ends play a turn at the same moment. */
  get oneWayMs(): number {
    return this.rttMs / 2 + (this.reported?.marginMs ?? 0);
  }

  /** Added to a time on the other end's link clock, this gives the time here. */
  get offsetMs(): number {
    return this.openedAtMs + this.inbound.floorMs - this.rttMs / 2;
  }

  restart(nowMs: number): void {
    this.openedAtMs = nowMs;
    this.samples = 0;
    this.reported = undefined;
  }

  linkTime(localMs: number): number {
    return Math.round(localMs - this.openedAtMs);
  }

  /**
   * The local time by which a message must leave here to arrive before the other peer plays the turn that its
   * report refers to.
   */
  sendBy({ floorMs, marginMs, leadMs }: Report): number {
    return this.openedAtMs + this.stampMs + leadMs - floorMs - marginMs;
  }

  report(serial: number, leadMs: number): Report | undefined {
    if (this.samples < SAMPLES_TO_MEASURE) return undefined;
    const { floorMs, targetMs } = this.inbound;
    const seenMs = targetMs - floorMs;
    const headroomMs = Math.min(MAX_HEADROOM_MS, HEADROOM * Math.max(0, seenMs - QUIET_MARGIN_MS));
    const marginMs = Math.min(MAX_DELAY_MS, Math.ceil(seenMs + headroomMs));
    return { floorMs: Math.round(floorMs), marginMs, serial, leadMs: Math.round(leadMs) };
  }

  observe(heartbeat: Heartbeat, nowMs: number, stepMs: number): void {
    const { inbound } = this;
    const arrivalMs = nowMs - this.openedAtMs;
    const isFirst = this.samples++ === 0;
    const expectedMs = isFirst ? 0 : Math.round(arrivalMs - inbound.floorMs);
    const stampMs = heartbeat.isStampWhole ? heartbeat.stampMs : widen(heartbeat.stampMs, expectedMs);
    const transitMs = arrivalMs - stampMs;
    if (isFirst) inbound.restart(transitMs, nowMs);
    else {
      // Each lost heartbeat closed a turn that this peer only learns of now, so it counts as a late arrival.
      const sent = Math.min(heartbeat.closed - this.closed, Math.round((stampMs - this.stampMs) / stepMs));
      const lost = sent > MAX_LOST_HEARTBEATS + 1 ? 0 : Math.max(0, sent - 1);
      for (let age = lost; age >= 0; age--) inbound.add(transitMs + age * stepMs, nowMs);
    }
    this.stampMs = stampMs;
    this.closed = heartbeat.closed;
    this.reported = heartbeat.report ?? this.reported;
  }
}
