import type { DepartureReason } from '../../../sim/game.ts';
import type { ChecksumVote } from '../../lockstep/checksum-vote.ts';
import type { Scheduler } from '../../lockstep/scheduler.ts';
import type { Member } from '../member.ts';
import type { Roster } from '../roster.ts';

/** Moves players into and out of a match. It keeps the scheduler, the checksum vote and the roster in step. */
export class Participation {
  /** Seats that a desync has stopped for good. */
  readonly barred = new Set<number>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly vote: ChecksumVote,
    private readonly roster: Roster,
    /** Thin clients run no rules, and so have no checksums to vote with. */
    private readonly isThin: boolean,
  ) {}

  /** No player is in the match, and none is on the way back into it. */
  get isAbandoned(): boolean {
    if (this.scheduler.seats.some((seat) => seat.staying)) return false;
    return !this.roster.listed.some(
      (member) => member.isPlayer && member.isActive && !this.barred.has(member.id),
    );
  }

  /**
   * The first turn waits for each seat that the log has as present and that a member holds. A present seat
   * with no holder, as in a saved game that fewer people continue, gets a departure in that turn.
   */
  awaitPresentSeats(): void {
    for (const member of this.roster.members) member.ready = false;
    for (const seat of this.scheduler.seats) {
      this.scheduler.rewind(seat);
      if (!seat.present) continue;
      if (this.barred.has(seat.player)) this.dismiss(seat.player, 'desync');
      else if (this.roster.get(seat.player)) this.enter(seat.player, this.vote.decided);
      else this.dismiss(seat.player, 'unclaimed');
    }
  }

  /** Turns wait for the player from now on, and its checksums count after the turn `votesAfter`. */
  enter(player: number, votesAfter: number): void {
    this.scheduler.enter(this.scheduler.seats[player]);
    if (!this.isThin) this.vote.enrol(player, votesAfter);
    this.setReady(player, true);
  }

  /** The player stays in the match, but nothing waits for it until it has a state again. */
  sitOut(player: number): void {
    this.scheduler.sitOut(this.scheduler.seats[player]);
    this.vote.remove(player);
    this.setReady(player, false);
  }

  /** The player leaves the match, and no longer counts as heard from. */
  depart(member: Member, reason: DepartureReason): void {
    member.heardAtMs = Number.NEGATIVE_INFINITY;
    this.dismiss(member.id, reason);
  }

  /** The member has finished the match, and keeps its link only for chat. */
  linger(member: Member): void {
    member.hasFinished = true;
    member.cursor = undefined;
    if (member.isPlayer) this.depart(member, 'left');
  }

  bar(player: number): void {
    this.dismiss(player, 'desync');
    this.barred.add(player);
  }

  private dismiss(player: number, reason: DepartureReason): void {
    this.scheduler.dismiss(this.scheduler.seats[player], reason);
    if (reason === 'left') this.vote.retire(player);
    else this.vote.remove(player);
    this.setReady(player, false);
  }

  private setReady(player: number, ready: boolean): void {
    const member = this.roster.get(player);
    if (!member || member.ready === ready) return;
    member.ready = ready;
    member.hasPlayed ||= ready;
    this.roster.touch();
  }
}
