import { CATCH_UP_MS, Timeline } from '../lockstep/timeline.ts';
import { MAX_DELAY_MS, MAX_MESH_PLAYERS } from '../protocol/messages.ts';
import type { PeerConnection } from './connections/peer-connection.ts';
import { type InputQueues, MAX_PAUSE_GAP } from './log/input-queues.ts';
import type { Heartbeat, PeerMessage } from './messages.ts';

/** The shares of a turn by which the delay may fall, or the timeline slide, in one turn. */
const MIN_SLIDE = 0.01;
const MAX_SLIDE = 0.1;
const SLIDE_MS = 2000;

/**
 * When turns are played and closed. The lowest seat keeps time, and the others follow its timeline through
 * their links' clock offsets, and so through any drift. Nothing feeds back, so no round trip can make it swing.
 */
export class TimeSync {
  /** How long before playing a turn this peer closes it. */
  delayMs = 0;
  /** The number of the last pause that anyone has asked to end. */
  resumed = 0;
  /** This peer has told the others that it could start. */
  isReady = false;
  private readonly timeline: Timeline;
  /** From the timeline's clock to this peer's. */
  private offsetMs = 0;
  private isPlaced = false;
  /** Names the pace in force; 0 until this view has one. */
  private serial = 0;
  /** The last pause that the pace in force has ended. */
  private pacedResumed = 0;
  private keeper: PeerConnection | undefined;
  private others: readonly PeerConnection[] = [];
  private readonly paces = new Map<number, PeerMessage<'pace'>>();
  private readonly readyDelaysMs = new Map<number, number>();
  private readonly needsMs = new Map<number, number>();

  constructor(
    private readonly self: number,
    turnMs: number,
    private readonly inputs: () => InputQueues,
  ) {
    this.timeline = new Timeline(turnMs);
  }

  get stepMs(): number {
    return this.timeline.stepMs;
  }

  get keeperSeat(): number {
    return this.keeper?.seat ?? this.self;
  }

  get isGathering(): boolean {
    return this.serial === 0;
  }

  get isRunning(): boolean {
    return !this.isGathering && this.inputs().pause.number <= this.pacedResumed;
  }

  get pausedBy(): number | undefined {
    const { number, player } = this.inputs().pause;
    return number > this.resumed ? player : undefined;
  }

  /** A new view starts from rest. Until its first pace, turns stay due as they were. */
  restart(others: readonly PeerConnection[]): void {
    this.serial = 0;
    this.isReady = false;
    this.paces.clear();
    this.readyDelaysMs.clear();
    this.needsMs.clear();
    this.keepWith(others);
  }

  /** `others`: the members that have not left, by seat. */
  keepWith(others: readonly PeerConnection[]): void {
    this.others = others;
    this.keeper = others.find(({ seat }) => seat < this.self);
  }

  isAwaited(seat: number): boolean {
    return this.isGathering && !this.readyDelaysMs.has(seat);
  }

  playAt(turn: number): number {
    const { pause, sealed } = this.inputs();
    if (turn > pause.turn && pause.number > this.pacedResumed) return Number.POSITIVE_INFINITY;
    if (this.isPlaced) return this.dueAt(turn);
    return turn <= sealed ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  }

  closeAt(turn: number): number {
    return this.dueAt(turn) - this.delayMs;
  }

  closableAt(nowMs: number): number {
    return this.timeline.turnAt(nowMs + this.delayMs - this.offsetMs);
  }

  /** What a report says of this peer's timeline. */
  position(closed: number, atMs: number): [serial: number, leadMs: number] {
    return this.isRunning ? [this.serial, this.dueAt(closed) - atMs] : [0, 0];
  }

  resume(number: number): void {
    if (number < this.inputs().pause.number + MAX_PAUSE_GAP) this.resumed = Math.max(this.resumed, number);
  }

  greet(connection: PeerConnection): void {
    if (this.resumed > 0) connection.send({ kind: 'resume', number: this.resumed });
    if (this.isReady) connection.send({ kind: 'ready', delayMs: Math.ceil(this.delayMs) });
    if (this.keeps) this.tellPace(connection);
  }

  /** A pace is on the clock of the link that it came by. */
  reconnected(seat: number): void {
    this.paces.delete(seat);
  }

  receive(from: number, message: PeerMessage<'ready' | 'pace' | 'resume'>): void {
    if (message.kind === 'ready') this.readyDelaysMs.set(from, message.delayMs);
    else if (message.kind === 'pace') this.paces.set(from, message);
    else this.resume(message.number);
  }

  /** Learns how early this peer's bundles must leave to reach that one in time. */
  observe({ seat, estimator }: PeerConnection, { report, closed }: Heartbeat): void {
    if (!report) return;
    if (this.isRunning && report.serial === this.serial)
      this.needsMs.set(seat, this.dueAt(closed) - estimator.sendBy(report));
    else this.needsMs.delete(seat);
  }

  /** A turn has been closed. Closing earlier shows on no screen, so only the rest is gradual. */
  closed(): void {
    const slide = (gapMs: number): number =>
      Math.sign(gapMs) *
      Math.min(Math.abs(gapMs), this.stepMs * Math.min(MAX_SLIDE, MIN_SLIDE + Math.abs(gapMs) / SLIDE_MS));
    const shortMs = this.neededMs() - this.delayMs;
    this.delayMs += shortMs > 0 ? shortMs : slide(shortMs);
    const { keeper } = this;
    if (keeper?.estimator.isMeasured && this.paces.get(keeper.seat)?.serial === this.serial)
      this.offsetMs += slide(keeper.estimator.offsetMs - this.offsetMs);
  }

  sealed(turn: number, nowMs: number): void {
    if (this.keeps && this.isRunning && nowMs > this.dueAt(turn) + CATCH_UP_MS)
      this.announce(turn, nowMs - CATCH_UP_MS);
  }

  tick(nowMs: number): void {
    if (!this.isReady && this.others.every(({ estimator }) => estimator.isMeasured)) {
      this.isReady = true;
      this.delayMs = this.neededMs();
      for (const connection of this.others)
        connection.send({ kind: 'ready', delayMs: Math.ceil(this.delayMs) });
    }
    if (this.keeper) this.follow(this.keeper);
    else this.keep(nowMs);
  }

  private get keeps(): boolean {
    return !this.isGathering && this.serial % MAX_MESH_PLAYERS === this.self;
  }

  private dueAt(turn: number): number {
    return this.timeline.dueAt(turn) + this.offsetMs;
  }

  private neededMs(): number {
    let neededMs = 0;
    for (const { seat, estimator } of this.others)
      neededMs = Math.max(neededMs, this.needsMs.get(seat) ?? estimator.oneWayMs);
    return Math.min(MAX_DELAY_MS, neededMs);
  }

  /** Time for a new pace to reach everyone, and then for their bundles to cross. */
  private leadMs(): number {
    const reachMs = Math.max(0, ...this.others.map(({ estimator }) => estimator.oneWayMs));
    return reachMs + Math.max(this.delayMs, ...this.readyDelaysMs.values());
  }

  private follow({ seat, estimator }: PeerConnection): void {
    const pace = this.paces.get(seat);
    if (!pace || !estimator.isMeasured) return;
    if (pace.serial === this.serial && pace.atMs === this.timeline.atMs) return;
    this.timeline.anchor(pace.turn, pace.atMs, pace.percent);
    this.offsetMs = estimator.offsetMs;
    this.serial = pace.serial;
    this.pacedResumed = pace.resumed;
    this.isPlaced = true;
    this.resume(pace.resumed);
  }

  private keep(nowMs: number): void {
    const { sealed, pause, percent } = this.inputs();
    const next = sealed + 1;
    if (this.isGathering) {
      if (!this.isReady || this.others.some(({ seat }) => this.isAwaited(seat))) return;
      this.announce(next, nowMs + this.leadMs());
    } else if (pause.number > this.pacedResumed && pause.number <= this.resumed) {
      this.announce(pause.turn + 1, Math.max(this.dueAt(pause.turn + 1), nowMs + this.leadMs()));
    } else if (percent > this.timeline.percent)
      this.announce(next, Math.max(this.dueAt(next), nowMs + this.leadMs()));
    else if (percent < this.timeline.percent || !this.keeps) this.announce(next, this.dueAt(next));
  }

  private announce(turn: number, atMs: number): void {
    this.timeline.anchor(turn, atMs, this.inputs().percent);
    this.offsetMs = 0;
    this.isPlaced = true;
    this.serial += MAX_MESH_PLAYERS - (this.serial % MAX_MESH_PLAYERS) + this.self;
    this.pacedResumed = this.resumed;
    for (const connection of this.others) this.tellPace(connection);
  }

  private tellPace(connection: PeerConnection): void {
    const { turn, atMs, percent } = this.timeline;
    connection.send({
      kind: 'pace',
      serial: this.serial,
      resumed: this.pacedResumed,
      turn,
      atMs: connection.estimator.linkTime(atMs),
      percent,
    });
  }
}
