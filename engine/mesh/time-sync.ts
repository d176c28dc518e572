import { SlowSeats } from '../lockstep/slow-seats.ts';
import { catchUpMs, Timeline } from '../lockstep/timeline.ts';
import { MAX_DELAY_MS, MAX_MESH_PLAYERS } from '../protocol/messages.ts';
import type { PeerConnection } from './connections/peer-connection.ts';
import type { PeerSet } from './connections/peer-set.ts';
import { type InputQueues, MAX_PAUSE_GAP } from './log/input-queues.ts';
import type { Heartbeat, PeerMessage } from './messages.ts';

/** In one turn, the delay may fall or the timeline shift by a share of a turn between these two. */
const MIN_SLIDE = 0.01;
const MAX_SLIDE = 0.1;
/** The share grows with the gap that is left to close, by the gap divided by this. */
const SLIDE_MS = 2000;

/**
 * Decides when this peer plays each turn, and how long before that it must close the turn. There is one
 * instance for each epoch.
 *
 * The lowest seat is the leader. Once all members have measured their links, it announces a schedule: the time
 * at which a given turn is due, and the speed. The others convert that to their own clocks with the offset
 * measured on the link, which also corrects drift. The leader never adjusts to its followers, so the timing
 * cannot oscillate.
 */
export class TimeSync {
  /** How long before playing a turn this peer closes it. */
  delayMs = 0;
  /** The number of the last pause that anyone has asked to end. */
  resumed = 0;
  /** This peer has measured its links, and has told the others that it can start. */
  isReady = false;
  readonly slowSeats = new SlowSeats();
  private readonly self: number;
  private readonly timeline: Timeline;
  /** Added to a time on the timeline, which is on the leader's link clock, this gives the local time. */
  private offsetMs = 0;
  private hasTimeline = false;
  /** Identifies the schedule in force; 0 until this epoch has one. Its remainder by 8 is the leader's seat. */
  private serial = 0;
  /**
   * The value of `resumed` when the present schedule was announced. A pause with a higher number still stops
   * play.
   */
  private scheduledResumed = 0;
  private readonly schedules = new Map<number, PeerMessage<'schedule'>>();
  private readonly readyDelaysMs = new Map<number, number>();
  /** By seat, the input delay that this peer needs for its bundles to reach that member in time. */
  private readonly needsMs = new Map<number, number>();

  /** Until this epoch has a schedule, turns stay due as they were in the `previous` one. */
  constructor(
    private readonly peers: PeerSet,
    private readonly inputs: InputQueues,
    turnMs: number,
    previous: TimeSync | undefined,
  ) {
    this.self = peers.self.seat;
    this.timeline = previous?.timeline ?? new Timeline(turnMs);
    if (!previous) return;
    this.delayMs = previous.delayMs;
    this.resumed = previous.resumed;
    this.offsetMs = previous.offsetMs;
    this.hasTimeline = previous.hasTimeline;
    this.scheduledResumed = previous.scheduledResumed;
  }

  get stepMs(): number {
    return this.timeline.stepMs;
  }

  get leaderSeat(): number {
    return this.leader?.seat ?? this.self;
  }

  /** This epoch has no schedule yet. */
  get isStarting(): boolean {
    return this.serial === 0;
  }

  get isRunning(): boolean {
    return !this.isStarting && this.inputs.pause.number <= this.scheduledResumed;
  }

  get pausedBy(): number | undefined {
    const { number, player } = this.inputs.pause;
    return number > this.resumed ? player : undefined;
  }

  /** Whether the epoch's start is waiting for this member's `ready`. */
  isAwaited(seat: number): boolean {
    return this.isStarting && !this.readyDelaysMs.has(seat);
  }

  playAt(turn: number): number {
    const { pause, sealed } = this.inputs;
    if (turn > pause.turn && pause.number > this.scheduledResumed) return Number.POSITIVE_INFINITY;
    if (this.hasTimeline) return this.dueAt(turn);
    return turn <= sealed ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  }

  closeAt(turn: number): number {
    return this.dueAt(turn) - this.delayMs;
  }

  /** The last turn that it is time to close. */
  closableAt(nowMs: number): number {
    return this.timeline.turnAt(nowMs + this.delayMs - this.offsetMs);
  }

  /**
   * For a report: the schedule that this peer follows, and the time from `atMs` until it plays turn `closed`.
   */
  position(closed: number, atMs: number): [serial: number, leadMs: number] {
    return this.isRunning ? [this.serial, this.dueAt(closed) - atMs] : [0, 0];
  }

  resume(number: number): void {
    if (number < this.inputs.pause.number + MAX_PAUSE_GAP) this.resumed = Math.max(this.resumed, number);
  }

  /** Sends a member whatever it may have missed about timing. */
  resync(connection: PeerConnection): void {
    if (this.resumed > 0) connection.send({ kind: 'resume', number: this.resumed });
    if (this.isReady) connection.send({ kind: 'ready', delayMs: Math.ceil(this.delayMs) });
    if (this.leads) this.sendSchedule(connection);
  }

  /** A schedule's time is on the clock of the link that it came by, so it means nothing on a new link. */
  reconnected(seat: number): void {
    this.schedules.delete(seat);
  }

  receive(from: number, message: PeerMessage<'ready' | 'schedule' | 'resume'>): void {
    if (message.kind === 'ready') this.readyDelaysMs.set(from, message.delayMs);
    else if (message.kind === 'schedule') this.schedules.set(from, message);
    else this.resume(message.number);
  }

  /** Learns from a member's report how early this peer's bundles must leave to reach it in time. */
  observe({ seat, estimator }: PeerConnection, { report, closed }: Heartbeat): void {
    if (!report) return;
    if (this.isRunning && report.serial === this.serial)
      this.needsMs.set(seat, this.dueAt(closed) - estimator.sendBy(report));
    else this.needsMs.delete(seat);
  }

  /**
   * Adjusts the timing after a turn is closed. The delay rises at once, since closing earlier is invisible to
   * the player. A lower delay and a shift of the timeline would show as a jerk, so they come gradually.
   */
  closed(): void {
    const slide = (gapMs: number): number =>
      Math.sign(gapMs) *
      Math.min(Math.abs(gapMs), this.stepMs * Math.min(MAX_SLIDE, MIN_SLIDE + Math.abs(gapMs) / SLIDE_MS));
    const shortMs = this.neededMs() - this.delayMs;
    this.delayMs += shortMs > 0 ? shortMs : slide(shortMs);
    const { leader } = this;
    if (leader?.estimator.isMeasured && this.schedules.get(leader.seat)?.serial === this.serial)
      this.offsetMs += slide(leader.estimator.offsetMs - this.offsetMs);
  }

  /** After a long stall the leader moves the timeline back, so that nobody has to play a fast-forward. */
  sealed(turn: number, nowMs: number): void {
    if (!this.leads || !this.isRunning || nowMs <= this.dueAt(turn)) return;
    const isSlowed = [this.peers.self, ...this.peers.others].some(({ seat }) =>
      this.slowSeats.has(seat, nowMs),
    );
    const earliestMs = nowMs - catchUpMs(isSlowed);
    if (this.dueAt(turn) < earliestMs) this.announce(turn, earliestMs);
  }

  tick(nowMs: number): void {
    if (!this.isReady && this.peers.others.every(({ estimator }) => estimator.isMeasured)) {
      this.isReady = true;
      this.delayMs = this.neededMs();
      for (const connection of this.peers.others)
        connection.send({ kind: 'ready', delayMs: Math.ceil(this.delayMs) });
    }
    if (this.leader) this.follow(this.leader);
    else this.lead(nowMs);
  }

  /** The connection to the leader, unless that is this peer. */
  private get leader(): PeerConnection | undefined {
    const lowest = this.peers.others.at(0);
    return lowest && lowest.seat < this.self ? lowest : undefined;
  }

  /** Whether the schedule in force is this peer's own. */
  private get leads(): boolean {
    return !this.isStarting && this.serial % MAX_MESH_PLAYERS === this.self;
  }

  private dueAt(turn: number): number {
    return this.timeline.dueAt(turn) + this.offsetMs;
  }

  private neededMs(): number {
    let neededMs = 0;
    for (const { seat, estimator } of this.peers.others)
      neededMs = Math.max(neededMs, this.needsMs.get(seat) ?? estimator.oneWayMs);
    return Math.min(MAX_DELAY_MS, neededMs);
  }

  /**
   * How far ahead a new schedule must start: time for it to reach everyone, and for their bundles to come
   * back.
   */
  private leadMs(): number {
    const reachMs = Math.max(0, ...this.peers.others.map(({ estimator }) => estimator.oneWayMs));
    return reachMs + Math.max(this.delayMs, ...this.readyDelaysMs.values());
  }

  private follow({ seat, estimator }: PeerConnection): void {
    const schedule = this.schedules.get(seat);
    if (!schedule || !estimator.isMeasured) return;
    if (schedule.serial === this.serial && schedule.atMs === this.timeline.atMs) return;
    this.timeline.anchor(schedule.turn, schedule.atMs, schedule.percent);
    this.offsetMs = estimator.offsetMs;
    this.serial = schedule.serial;
    this.scheduledResumed = schedule.resumed;
    this.hasTimeline = true;
    this.resume(schedule.resumed);
  }

  private lead(nowMs: number): void {
    const { sealed, pause } = this.inputs;
    const { percent } = this.inputs.speed;
    const next = sealed + 1;
    if (this.isStarting) {
      if (!this.isReady || this.peers.others.some(({ seat }) => this.isAwaited(seat))) return;
      this.announce(next, nowMs + this.leadMs());
    } else if (pause.number > this.scheduledResumed && pause.number <= this.resumed) {
      this.announce(pause.turn + 1, Math.max(this.dueAt(pause.turn + 1), nowMs + this.leadMs()));
    } else if (percent > this.timeline.percent)
      this.announce(next, Math.max(this.dueAt(next), nowMs + this.leadMs()));
    else if (percent < this.timeline.percent || !this.leads) this.announce(next, this.dueAt(next));
  }

  private announce(turn: number, atMs: number): void {
    this.timeline.anchor(turn, atMs, this.inputs.speed.percent);
    this.offsetMs = 0;
    this.hasTimeline = true;
    this.serial += MAX_MESH_PLAYERS - (this.serial % MAX_MESH_PLAYERS) + this.self;
    this.scheduledResumed = this.resumed;
    for (const connection of this.peers.others) this.sendSchedule(connection);
  }

  private sendSchedule(connection: PeerConnection): void {
    const { turn, atMs, percent } = this.timeline;
    connection.send({
      kind: 'schedule',
      serial: this.serial,
      resumed: this.scheduledResumed,
      turn,
      atMs: connection.estimator.linkTime(atMs),
      percent,
    });
  }
}
