import type { Scheduler, Seat } from '../../lockstep/scheduler.ts';
import { SlowSeats } from '../../lockstep/slow-seats.ts';
import { NORMAL_SPEED, type Speed, SpeedRules } from '../../lockstep/speed-rules.ts';
import { BUDGET_SPENT, NOTICE_MS, StallBudget } from '../../lockstep/stall-budget.ts';
import { catchUpMs, Timeline } from '../../lockstep/timeline.ts';
import type { StallCause } from '../../lockstep/turn-source.ts';
import { type ControlRequest, MAX_DELAY_MS, type ServerMessage } from '../../protocol/messages.ts';
import type { Settings } from '../../protocol/settings.ts';
import type { Meta } from '../room-meta.ts';

/** When even the foremost player is this far behind, turns wait, whatever the `lateness`. */
const UNATTENDED_MS = 2000;
/** With `lateness: 'adaptive'`, a player may be this far behind before turns wait. */
const HICCUP_MS = 1000;

/** The room's clock: when turns are due, who is holding them up, and what that costs them. */
export class TurnClock {
  readonly timeline: Timeline;
  readonly budget: StallBudget;
  readonly slowSeats = new SlowSeats();
  pausedBy: number | undefined;
  /**
   * The clock is stopped until the awaited players have a state: at the start, or after all have dropped out.
   */
  gathering = true;
  /** The peers have yet to be told of the pace. */
  changed = false;
  private speed = NORMAL_SPEED;
  private readonly speedRules: SpeedRules;
  private chargedUntilMs: number;
  /** The seats whose players have said, on any connection, that they have a state. */
  private readonly entered = new Set<number>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly settings: Settings,
    turnMs: number,
    /** The longest delay of any player, so that a fresh start gives everyone's first bundle time. */
    private readonly leadMs: () => number,
    nowMs: number,
  ) {
    this.timeline = new Timeline(turnMs);
    this.timeline.anchor(scheduler.sealed + 1, nowMs);
    this.budget = new StallBudget(scheduler.seats.length, settings.budgetMs);
    this.speedRules = new SpeedRules(
      settings.lockSpeed,
      this.budget,
      (player) => scheduler.seats[player].staying,
    );
    this.chargedUntilMs = nowMs;
  }

  get dueAtMs(): number {
    return this.timeline.dueAt(this.scheduler.sealed + 1);
  }

  /** Returns whether the pace has changed since the last call, so that the peers must be told. */
  takeChange(): boolean {
    const { changed } = this;
    this.changed = false;
    return changed;
  }

  /** Goes on from what an earlier owner of the room stored. */
  restore({ seats, pausedBy }: Meta, speeds: readonly Required<Speed>[], nowMs: number): void {
    for (const speed of speeds) this.noteSpeed(speed);
    for (const { id, budgetMs } of seats) this.budget.remainingMs[id] = budgetMs;
    this.pausedBy = pausedBy;
    this.chargedUntilMs = nowMs;
    this.timeline.anchor(this.scheduler.sealed + 1, nowMs, this.speed.percent);
  }

  message(lagTurns: number, revision: number): ServerMessage<'pace'> {
    const { turn, atMs, percent } = this.timeline;
    const { pausedBy } = this;
    const running = !this.gathering && pausedBy === undefined;
    const speedSetBy = revision > 0 ? this.speed.setBy : undefined;
    return { kind: 'pace', turn: turn - lagTurns, atMs, percent, running, pausedBy, speedSetBy };
  }

  /** Returns why the request is refused, if it is. */
  control(player: number, request: ControlRequest, nowMs: number): string | undefined {
    if (request.kind === 'resume') this.resume(nowMs);
    else if (request.kind === 'speed') {
      const refusal = this.speedRules.refusal(player, request.percent);
      if (!refusal) this.setSpeed({ percent: request.percent, setBy: player }, nowMs);
      return refusal;
    } else if (this.pausedBy === undefined) {
      if (this.budget.isSpent(player)) return BUDGET_SPENT;
      this.pausedBy = player;
      this.changed = true;
      this.scheduler.note({ kind: 'pause', player });
    }
    return undefined;
  }

  resume(nowMs: number): void {
    if (this.pausedBy === undefined) return;
    const leadMs = this.leadMs();
    // The wait for the first bundles is billed to the pauser too. Otherwise pausing and resuming at once
    // would stop the match for free.
    this.budget.spend(this.pausedBy, leadMs);
    this.pausedBy = undefined;
    this.anchor(nowMs + leadMs);
  }

  /**
   * At a higher speed more bundles must be under way at once, so the next turn waits for them. Whoever asked
   * pays for that wait, unless they are ending another player's slow motion. Then that player pays.
   */
  private setSpeed(speed: Required<Speed>, nowMs: number): void {
    const { percent, setBy: player } = speed;
    if (percent === this.speed.percent) return;
    this.scheduler.note({ kind: 'speed', player, percent });
    const payer = this.noteSpeed(speed) ?? player;
    const needsLead = percent > this.timeline.percent && (payer !== player || !this.budget.isSpent(player));
    const waitMs = needsLead ? Math.max(0, nowMs + this.leadMs() - this.dueAtMs) : 0;
    if (this.pausedBy === undefined) this.budget.spend(payer, waitMs);
    this.anchor(this.dueAtMs + waitMs, percent);
  }

  /** Returns the player whose slow motion the new speed contests, if it does. */
  private noteSpeed(speed: Required<Speed>): number | undefined {
    const contested = this.speedRules.changed(this.speed, speed);
    this.speed = speed;
    return contested;
  }

  /** Bills the time since the last input. Call it before that input changes who is late. */
  charge(nowMs: number, storeIsSlow: boolean): void {
    const { budget, pausedBy, scheduler } = this;
    const elapsedMs = nowMs - this.chargedUntilMs;
    const overdueMs = storeIsSlow ? 0 : nowMs - this.dueAtMs;
    if (overdueMs > 0 || pausedBy !== undefined)
      budget.bill({
        elapsedMs,
        overdueMs,
        pausedBy,
        isHolding: (player) => this.isHolding(scheduler.seats[player], nowMs),
        isFree: this.gathering,
      });
    this.chargedUntilMs = nowMs;
    if (pausedBy !== undefined && budget.isSpent(pausedBy)) this.resume(nowMs);
    if (pausedBy !== undefined || this.gathering) return;
    const restored = this.speedRules.bill(this.speed, elapsedMs);
    if (restored) this.setSpeed(restored, nowMs);
  }

  /** Nobody is billed for the time since the last input. */
  waiveUntil(nowMs: number): void {
    this.chargedUntilMs = nowMs;
  }

  /** The player has a state. Call it before the scheduler starts to wait for the seat. */
  enter({ player, awaited }: Seat): void {
    this.slowSeats.clear(player);
    if (!this.entered.has(player) || !awaited) this.budget.clearHolding(player);
    this.entered.add(player);
  }

  /** When the next turn may be sealed, as things stand; Infinity if that depends on a player. */
  sealsAt(nowMs: number): number {
    const { seats } = this.scheduler;
    if (!this.gathering && !seats.some((seat) => seat.awaited)) {
      this.gathering = true;
      this.anchor(nowMs);
    }
    if (this.gathering) {
      if (!seats.some((seat) => seat.awaited) || seats.some((seat) => this.isHolding(seat, nowMs)))
        return Number.POSITIVE_INFINITY;
      this.gathering = false;
      this.anchor(nowMs + this.leadMs());
    }
    if (this.pausedBy !== undefined) return Number.POSITIVE_INFINITY;
    // Once every bundle is in, the turn is sealed before it is due. That costs nothing, and gives it more
    // time to reach the peers.
    let atMs = this.dueAtMs - MAX_DELAY_MS;
    for (const seat of seats) {
      if (!this.scheduler.isLate(seat)) continue;
      if (this.isHolding(seat, nowMs)) return Number.POSITIVE_INFINITY;
      atMs = this.dueAtMs;
    }
    // If every player has fallen far behind, sealing on time would only leave them further behind, so the
    // room waits.
    const followed = this.scheduler.sealed - UNATTENDED_MS / this.timeline.stepMs;
    if (!seats.some((seat) => seat.awaited && seat.closed >= followed)) return Number.POSITIVE_INFINITY;
    const earliestMs = nowMs - catchUpMs(seats.some((seat) => this.isSlowed(seat, nowMs)));
    if (this.dueAtMs < earliestMs) this.anchor(earliestMs);
    return atMs;
  }

  /** Those who are noticeably late, whether turns wait for them or skip them. */
  stalls(nowMs: number, isConnected: (player: number) => boolean): StallCause[] {
    if (this.pausedBy !== undefined) return [];
    const { seats } = this.scheduler;
    // With no player left who has a state, the match stands still for those who may come back.
    const isDeserted = !seats.some((seat) => seat.awaited);
    const isLate = (seat: Seat): boolean => {
      if (isDeserted) return seat.staying && !isConnected(seat.player);
      return this.gathering ? this.isHolding(seat, nowMs) : this.scheduler.isLate(seat);
    };
    return seats
      .filter(isLate)
      .filter((seat) => nowMs >= this.timeline.dueAt(seat.closed + 1) + NOTICE_MS)
      .map(({ player }) => ({
        player,
        cause: isConnected(player) && this.slowSeats.has(player, nowMs) ? 'cpu' : 'network',
      }));
  }

  private isHolding(seat: Seat, nowMs: number): boolean {
    if (this.gathering) return seat.awaited && !this.entered.has(seat.player);
    if (!this.scheduler.isLate(seat) || !this.mayHold(seat)) return false;
    if (this.settings.lateness === 'wait' || this.slowSeats.has(seat.player, nowMs)) return true;
    return (this.scheduler.sealed - seat.closed) * this.timeline.stepMs >= HICCUP_MS;
  }

  private mayHold({ player, awaited }: Seat): boolean {
    return awaited && this.settings.lateness !== 'skip' && !this.budget.isSpent(player);
  }

  private isSlowed(seat: Seat, nowMs: number): boolean {
    return this.mayHold(seat) && this.slowSeats.has(seat.player, nowMs);
  }

  private anchor(atMs: number, percent?: number): void {
    this.timeline.anchor(this.scheduler.sealed + 1, atMs, percent);
    this.changed = true;
  }
}
