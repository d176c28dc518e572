import type { ServerMessage } from '../../protocol/messages.ts';
import type { Member } from '../member.ts';
import type { Roster } from '../roster.ts';
import type { TurnClock } from './turn-clock.ts';

/** A budget is sent again once it has fallen this much. Clients count a pauser's down by themselves. */
const STEP_MS = 500;

/** Tells the members how much of each player's budget is left. */
export class BudgetNotices {
  private last: ServerMessage<'budgets'>;

  constructor(
    private readonly roster: Roster,
    private readonly turnClock: TurnClock,
  ) {
    this.last = this.message();
  }

  sendTo(member: Member): void {
    if (member.revision > 0) member.send(this.message());
  }

  announceChanges(): void {
    if (!this.hasChanged()) return;
    this.last = this.message();
    this.roster.notify(this.last, ({ revision }) => revision > 0);
  }

  private hasChanged(): boolean {
    const { pausedBy, budget } = this.turnClock;
    if (pausedBy !== this.last.pausedBy) return true;
    if (pausedBy !== undefined) return false;
    return this.last.leftMs.some(
      (sentMs, seat) => sentMs > 0 && budget.remainingMs[seat] <= Math.max(0, sentMs - STEP_MS),
    );
  }

  private message(): ServerMessage<'budgets'> {
    return { kind: 'budgets', pausedBy: this.turnClock.pausedBy, leftMs: this.turnClock.budget.leftMs };
  }
}
