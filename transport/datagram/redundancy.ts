import { RateLimiter } from '../../engine/time/rate-limiter.ts';
import { LossMeter } from './loss-meter.ts';

/** Copies are added until a packet and all its copies are lost no more often than this. */
const TOLERATED_LOSS = 0.0002;
const MAX_COPIES = 2;
/** Latest-wins messages are a mesh's heartbeats, and a mesh pays for each copy once for every peer. */
const MAX_LATEST_COPIES = 1;
/** Packets that leave together are often lost together. */
const SPACING_MS = 8;
/** Loss may mean that the link is full, so copies get a small rate of their own. */
const COPY_BYTES_PER_MS = 8;
const BURST_MS = 500;
/** While losses go on, one packet in this many carries a mask that nobody asked for. */
const REPORT_PACKETS = 8;
/** How many masks tell of one loss, since a mask can be lost too. */
const REPORTS = 2;

/**
 * Decides when a link sends a packet's messages again without waiting to hear that it was lost. On a lossy link
 * a loss then costs a few milliseconds instead of a turn. A clean link sends no copies and no reports.
 */
export class Redundancy {
  private readonly inbound = new LossMeter();
  private readonly outbound = new LossMeter();
  private readonly limiter = new RateLimiter(BURST_MS);
  private copiesOwed = 0;
  private copyAtMs = 0;
  private reportsOwed = 0;
  private packetsSinceReport = REPORT_PACKETS;

  get dueAtMs(): number {
    return this.copiesOwed > 0 ? this.copyAtMs : Number.POSITIVE_INFINITY;
  }

  /** Takes which of the other end's packets have arrived here, as `Arrivals` has it. */
  received(newest: number, mask: number): void {
    if (this.inbound.observe(newest, mask)) this.reportsOwed = REPORTS;
  }

  /** Takes what a packet from the other end says of this end's packets. */
  acknowledged(ack: number, mask: number): void {
    this.outbound.observe(ack, mask);
  }

  /** Call it once for each packet. Returns whether that one must carry a mask, to tell the other end of a loss. */
  takeReport(): boolean {
    if (++this.packetsSinceReport < REPORT_PACKETS || this.reportsOwed === 0) return false;
    this.reportsOwed--;
    this.packetsSinceReport = 0;
    return true;
  }

  /** A packet has left with a new message in it. */
  sentNew(bytes: number, hasLatest: boolean, nowMs: number): void {
    // Links mostly lose packets both ways, so a loss on the way in is a warning for the way out.
    const wanted = Math.max(copiesFor(this.outbound.share), Math.min(1, copiesFor(this.inbound.share)));
    const copies = Math.min(wanted, hasLatest ? MAX_LATEST_COPIES : MAX_COPIES);
    this.copiesOwed = this.limiter.trySpend((copies * bytes) / COPY_BYTES_PER_MS, nowMs) ? copies : 0;
    this.copyAtMs = nowMs + SPACING_MS;
  }

  sentCopy(nowMs: number): void {
    this.copiesOwed--;
    this.copyAtMs = nowMs + SPACING_MS;
  }
}

function copiesFor(loss: number): number {
  let copies = 0;
  while (copies < MAX_COPIES && loss ** (copies + 1) > TOLERATED_LOSS) copies++;
  return copies;
}
