import { JitterEstimator, type MarginPolicy } from '../lockstep/jitter-estimator.ts';
import { Timeline } from '../lockstep/timeline.ts';
import { MAX_DELAY_MS, type ServerMessage } from '../protocol/messages.ts';
import type { Settings } from '../protocol/settings.ts';

/**
 * For a message whose lateness stalls the match. The base is small because the two directions back each other
 * up: a turn whose bundles came early is sealed early, and has that much longer to get back.
 */
const AVOID_STALLS: MarginPolicy = { latenessCostMs: 2000, baseMs: 5 };
/** For a bundle that the room would pass over. Being late then only delays its own commands. */
const AVOID_DELAY: MarginPolicy = { ...AVOID_STALLS, latenessCostMs: 500 };

/** How much a turn may be stretched or squeezed to follow the link, as a share of its length. */
const MAX_STRETCH = 0.2;
const MAX_SQUEEZE = 0.1;
/**
 * A delay that is larger than the link needs falls by this share of a turn each turn, and faster if it is far
 * too large.
 */
const MIN_FALL = 0.01;
const FALL_MS = 2000;
const MAX_LAG_MS = 1000;
/**
 * The longest delay while only the hello has measured the way to the room. A relay may have held the hello for
 * seconds, and a turn that was closed too early cannot be opened again.
 */
const MAX_PROVISIONAL_DELAY_MS = 2000;
/**
 * After a stall, playback catches up: each turn is shortened by `LAG_SQUEEZE` of its length, and by
 * `CATCH_UP_SHARE` for every further turn that is already waiting.
 */
const LAG_SQUEEZE = 0.03;
const CATCH_UP_SHARE = 0.5;

function fallMs(excessMs: number, stepMs: number): number {
  return Math.min(excessMs, stepMs * Math.min(MAX_SQUEEZE, MIN_FALL + excessMs / FALL_MS));
}

/**
 * Derives two local times for each turn from the room's timeline: when to close it, so that the bundle
 * reaches the room just in time, and when to play it, so that it has just arrived. The gap between the two is
 * this peer's input delay.
 */
export class Pacer {
  readonly timeline: Timeline;
  /** As last heard, perhaps on an earlier connection. */
  running = false;
  pausedBy: number | undefined;
  /** When this program last came out of a spell of not reading messages. */
  busyUntilMs = Number.NEGATIVE_INFINITY;
  private readonly up = new JitterEstimator(AVOID_STALLS);
  private readonly down = new JitterEstimator(AVOID_STALLS);
  private upMs = 0;
  private downMs = 0;
  /** How far playback has slipped behind through stalls, and has yet to make up. */
  private lagMs = 0;
  private roomClockMs = 0;
  private upTransitMs = 0;
  /** Only the hello has measured the way to the room so far. */
  private isUpProvisional = false;
  /** A `pace` message has arrived on this connection. Until then the timeline's times may be another relay's. */
  placed = false;

  constructor(turnMs: number) {
    this.timeline = new Timeline(turnMs);
  }

  get rttMs(): number {
    return Math.max(0, this.up.floorMs + this.down.floorMs);
  }

  get delayMs(): number {
    return Math.max(0, this.upMs + this.downMs);
  }

  /** Without a timeline on this connection's clock, what is here plays at once. */
  playAt(turn: number): number {
    return this.placed ? this.timeline.dueAt(turn) + this.downMs + this.lagMs : Number.NEGATIVE_INFINITY;
  }

  closeAt(turn: number): number {
    return this.timeline.dueAt(turn) - this.upMs;
  }

  closableAt(nowMs: number): number {
    return this.timeline.turnAt(nowMs + this.upMs);
  }

  setLateness(lateness: Settings['lateness']): void {
    this.up.policy = lateness === 'adaptive' ? AVOID_DELAY : AVOID_STALLS;
  }

  welcome({ clockMs, transitMs }: ServerMessage<'welcome'>, nowMs: number): void {
    this.roomClockMs = clockMs;
    this.upTransitMs = transitMs;
    this.isUpProvisional = true;
    this.up.restart(transitMs, nowMs);
    this.down.restart(nowMs - clockMs, nowMs);
    this.placed = false;
    this.settle();
  }

  observe({ elapsedMs, transitChangeMs }: ServerMessage<'turns'>, nowMs: number): void {
    this.roomClockMs += elapsedMs;
    // A message that lay unread while this program was busy says nothing about the link.
    const wasUnread = this.roomClockMs + this.down.floorMs < this.busyUntilMs;
    if (!wasUnread) this.down.add(nowMs - this.roomClockMs, nowMs);
    if (transitChangeMs !== undefined) {
      this.upTransitMs += transitChangeMs;
      this.up.add(this.upTransitMs, nowMs);
      // A relay may hold a hello for seconds, while it waits for its store or for a dead relay's lease. A delay
      // taken from that would need a minute to fall, so the first bundle's transit replaces it at once.
      if (this.isUpProvisional) this.upMs = this.up.targetMs;
      this.isUpProvisional = false;
    }
    if (!this.running || !this.placed) this.settle();
    // The player cannot see that turns close earlier, so this rise need not be gradual.
    this.upMs = Math.min(Math.max(this.upMs, this.up.targetMs), this.maxUpMs);
  }

  pace({ turn, atMs, percent, running, pausedBy }: ServerMessage<'pace'>): void {
    this.timeline.anchor(turn, atMs, percent);
    // The room has moved its timeline to absorb the stalls that made this lag, so keeping it would count them
    // twice.
    this.lagMs = 0;
    this.running = running;
    this.pausedBy = pausedBy;
    this.placed = true;
  }

  /** A turn is being played, `lateMs` after its time, with `spareTurns` more already here. */
  played(lateMs: number, spareTurns: number): void {
    const { stepMs } = this.timeline;
    // Whatever delayed this turn probably delays the next too. Playback stays this late, and so smooth, until
    // turns pile up.
    if (spareTurns === 0 && this.running && this.placed)
      this.lagMs = Math.min(this.lagMs + lateMs, MAX_LAG_MS);
    const shortMs = this.down.targetMs - this.downMs;
    const changeMs =
      shortMs > 0 ? Math.min(shortMs, this.lagMs + stepMs * MAX_STRETCH) : -fallMs(-shortMs, stepMs);
    this.downMs += changeMs;
    const recoveredMs = stepMs * (LAG_SQUEEZE + Math.max(0, spareTurns - 1) * CATCH_UP_SHARE);
    this.lagMs = Math.max(0, this.lagMs - Math.max(changeMs, recoveredMs + Math.min(0, changeMs)));
    this.upMs -= fallMs(Math.max(0, this.upMs - this.up.targetMs), stepMs);
  }

  private get maxUpMs(): number {
    return (this.isUpProvisional ? MAX_PROVISIONAL_DELAY_MS : MAX_DELAY_MS) - this.downMs;
  }

  private settle(): void {
    this.downMs = this.down.targetMs;
    this.upMs = Math.min(this.up.targetMs, this.maxUpMs);
    this.lagMs = 0;
  }
}
