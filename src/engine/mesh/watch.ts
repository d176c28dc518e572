import type { DepartureReason } from '../../sim/game.ts';
import { NOTICE_MS } from '../room/pacing.ts';
import type { MatchSettings } from '../settings.ts';
import type { Hold } from '../source.ts';
import { MAX_DELAY_MS } from '../wire.ts';
import type { Circle } from './circle.ts';
import type { Ledger } from './ledger.ts';
import type { Line } from './line.ts';
import { type Charge, MAX_TAIL_TURNS } from './messages.ts';
import type { Tally } from './tally.ts';
import type { Tempo } from './tempo.ts';

/** A mesh cannot skip a player whose budget is spent, so it drops one that holds up a turn this long. */
const SPENT_HOLD_MS = 1000;
/** A member may be this far behind in running turns, or in giving checks, on top of the timeout. */
const MAX_LAG_MS = 60_000;
/** A peer that a verdict stopped has this long to swap evidence and go by itself. */
const STOPPED_MS = 10_000;
/** Sweeps this far apart mean that this program was frozen, which says nothing about the others. */
const MAX_SWEEP_GAP_MS = 500;

class Account {
  /** The last turn that it has run or, without a state, sealed. */
  reached = 0;
  busy = false;
  silentMs = 0;
  holdingMs = 0;
  holdingTurn = 0;
  stoppedAtMs = Number.POSITIVE_INFINITY;

  constructor(public budgetMs: number) {}
}

/** Keeps each member's account: who holds turns up, what that costs them, and who has to go. */
export class Watch {
  readonly accounts: readonly Account[];
  holds: readonly Hold[] = [];
  private sweptAtMs: number;
  /** How long nothing has been sealed, although no member is late. */
  private idleMs = 0;
  private idleTurn = 0;

  constructor(
    private readonly circle: Circle,
    private readonly tempo: Tempo,
    private readonly tally: Tally,
    private readonly ledger: () => Ledger,
    private readonly settings: MatchSettings,
    nowMs: number,
  ) {
    this.accounts = Array.from({ length: circle.lines.length + 1 }, () => new Account(settings.budgetMs));
    this.sweptAtMs = nowMs;
  }

  /** For a new view. Those that are `fresh` start with a clean record, but keep their budget. */
  restart(isFresh: (seat: number) => boolean, reached: number): void {
    this.idleMs = 0;
    for (const [seat, account] of this.accounts.entries()) {
      account.holdingMs = 0;
      if (isFresh(seat)) Object.assign(account, new Account(account.budgetMs), { reached });
    }
  }

  stop(seat: number, nowMs: number): void {
    this.accounts[seat].stoppedAtMs = nowMs;
  }

  /** Bills the time since the last sweep. While the members are deciding, nobody is late. */
  sweep(nowMs: number, isFrozen: boolean): void {
    const { tempo, accounts } = this;
    const ledger = this.ledger();
    const sinceMs = this.sweptAtMs;
    const spentMs = Math.min(nowMs - sinceMs, MAX_SWEEP_GAP_MS);
    this.sweptAtMs = nowMs;
    const { pausedBy } = tempo;
    if (pausedBy !== undefined) accounts[pausedBy].budgetMs -= spentMs;
    const overdueMs = tempo.isRunning ? nowMs - tempo.playAt(ledger.sealed + 1) : 0;
    const isIdle = ledger.sealed === this.idleTurn && overdueMs <= 0 && pausedBy === undefined;
    this.idleMs = isIdle && !isFrozen && !ledger.hasEnded ? this.idleMs + spentMs : 0;
    this.idleTurn = ledger.sealed;
    const holds: Hold[] = [];
    for (const line of this.circle.others) {
      const { seat: player } = line;
      const account = accounts[player];
      // A message may follow a sweep within one tick of the clock.
      account.silentMs = line.heardAtMs >= sinceMs ? 0 : account.silentMs + spentMs;
      if (account.holdingTurn !== ledger.sealed) account.holdingMs = 0;
      account.holdingTurn = ledger.sealed;
      const isLate = overdueMs > 0 && ledger.isLate(player);
      if (isLate && !isFrozen) {
        account.holdingMs += Math.min(spentMs, overdueMs);
        account.budgetMs -= Math.min(spentMs, overdueMs);
      }
      if (isLate ? overdueMs > NOTICE_MS : this.idleMs > NOTICE_MS && tempo.isAwaited(player))
        holds.push({ player, cause: account.busy && this.circle.hears(line, nowMs) ? 'cpu' : 'network' });
    }
    this.holds = holds;
  }

  /** The members that this peer cannot go on with. */
  charges(nowMs: number): Charge[] {
    return this.circle.others.flatMap((line) => {
      const reason = this.chargeOf(line, nowMs);
      return reason ? [{ seat: line.seat, reason }] : [];
    });
  }

  /** Whether it can take part in a decision, as even a member that holds up turns may. */
  isLive(line: Line): boolean {
    const isReplaced = line.run !== undefined && !this.circle.includes(line);
    return !isReplaced && !this.isSilent(line) && !line.isBanned;
  }

  /** Until its first link opens, a member is taken to be there. */
  isConnected(line: Line, nowMs: number): boolean {
    if (!this.circle.others.includes(line)) return line.isOpen && this.circle.hears(line, nowMs);
    return (line.isOpen || line.run === undefined) && !this.isSilent(line);
  }

  private isSilent({ seat, heardAtMs }: Line): boolean {
    return this.accounts[seat].silentMs > this.settings.timeoutMs && heardAtMs < this.sweptAtMs;
  }

  private chargeOf(line: Line, nowMs: number): DepartureReason | undefined {
    const { tempo, tally } = this;
    const { seat } = line;
    const { timeoutMs } = this.settings;
    const { holdingMs, budgetMs, reached, stoppedAtMs } = this.accounts[seat];
    if (line.isBanned) return 'misbehaved';
    if (nowMs > stoppedAtMs + STOPPED_MS) return 'desync';
    // Silence is given a head start, so that a peer that is merely stalled by a third is not the one blamed.
    const maxHoldMs = budgetMs > 0 ? timeoutMs + NOTICE_MS : Math.min(timeoutMs, SPENT_HOLD_MS);
    const maxLag = Math.min(MAX_TAIL_TURNS / 2, (timeoutMs + MAX_LAG_MS) / tempo.stepMs);
    const lag = this.ledger().sealed - (tally.awaits(seat) ? Math.min(reached, tally.agreed.last) : reached);
    const maxIdleMs = 2 * timeoutMs + MAX_DELAY_MS + tempo.stepMs;
    const neverStarts = tempo.isAwaited(seat)
      ? this.idleMs > maxIdleMs
      : seat === tempo.keeperSeat && this.idleMs > 2 * maxIdleMs;
    return !this.isLive(line) || holdingMs > maxHoldMs || lag > maxLag || neverStarts ? 'timeout' : undefined;
  }
}
