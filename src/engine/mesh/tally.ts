import { Ballot, type Decision } from '../room/ballot.ts';
import { TurnList } from '../turn-list.ts';
import { MAX_FRAME_TURNS } from '../wire.ts';
import type { MeshMessage, Said } from './messages.ts';

/** This peer's checks are kept this far behind the last agreed turn, for a peer that is slower to compare. */
const KEPT_TURNS = 2048;

export interface TallyPorts {
  send(to: number, message: MeshMessage): void;
  /** The last turn that this peer has closed, which no peer can have run past. */
  closed(): number;
  disputed(turn: number, groups: number[][], tie: boolean): void;
}

/** One peer's unbroken run of checks. */
class Stint {
  readonly checks: TurnList<number>;
  /** Its totals at the turns after `checks.last`, where they are known. */
  marks: (number | undefined)[] = [];
  isOpen = true;
  isAsked = false;
  /** Checks up to here that are still unknown will never be told. */
  lostThrough = 0;

  constructor(
    readonly seat: number,
    readonly id: number,
    after: number,
    /** The total at `checks.last`. */
    public sum: number,
  ) {
    this.checks = new TurnList(after);
  }
}

/**
 * Compares the members' checks. A pulse carries a running total, so if it has grown by as much as this
 * peer's own, the checks in between are this peer's too. Only otherwise are they asked for.
 */
export class Tally {
  readonly agreed = new TurnList<number>();
  /** This peer has a good state, and gives its checks. */
  isVoting = false;
  /** Totals of this peer's present or last stint, from the turn that it follows. */
  private readonly sums = new TurnList<number>();
  private stintId = 0;
  private stints: Stint[] = [];
  /** Each other member's newest stint, or nothing until it has said. */
  private readonly newest = new Map<number, Stint | undefined>();
  private readonly recalledThrough = new Map<number, number>();
  private isTied = false;
  /** It has had no state since it was let in, so it may have heard only some of a turn's checks. */
  private isNewcomer = true;
  /** The last agreed turn when this peer's stint ended. */
  private endedAfter = 0;

  constructor(
    private readonly self: number,
    private readonly ports: TallyPorts,
  ) {}

  get ranTurn(): number {
    return this.sums.last;
  }

  get sum(): number | undefined {
    return this.isVoting ? this.sums.at(this.ranTurn) : undefined;
  }

  /** A turn that was passed over gets a check that nothing matches, so that no snapshot waits for it. */
  agreedAt(turn: number): number | undefined {
    return !this.isVoting && turn <= this.agreed.after ? -1 : this.agreed.at(turn);
  }

  holdsState(seat: number): boolean {
    if (seat === this.self) return this.isVoting;
    return this.newest.has(seat) && (this.newest.get(seat)?.isOpen ?? true);
  }

  /** Whether the next turn to agree on waits for this member. */
  awaits(seat: number): boolean {
    return (
      !this.isTied && this.holdsState(seat) && (this.newest.get(seat)?.checks.last ?? 0) <= this.agreed.last
    );
  }

  /** Forgets everyone, and counts the turns after this one. */
  restart(after: number): void {
    this.agreed.restart(after);
    this.stints = [];
    this.newest.clear();
    this.isVoting = false;
    this.isTied = false;
    this.isNewcomer = true;
    this.sums.restart(0);
  }

  /** The checks of anyone who is out, or has only now come in, may be of void turns. */
  seat(others: readonly number[], admitted: number | undefined): void {
    const stays = (seat: number): boolean => others.includes(seat) && seat !== admitted;
    this.stints = this.stints.filter(({ seat }) => stays(seat));
    for (const seat of this.newest.keys()) if (!stays(seat)) this.newest.delete(seat);
    for (const seat of others) this.newest.set(seat, this.newest.get(seat));
  }

  begin(turn: number): void {
    this.stintId++;
    this.isVoting = true;
    this.isNewcomer = false;
    // The snapshot's own check counts too, since this peer may hand the same snapshot on.
    const check = this.agreed.at(turn);
    this.sums.restart(turn - (check === undefined ? 1 : 2));
    this.sums.push(0);
    if (check !== undefined) this.ran(check);
    this.recalledThrough.clear();
  }

  end(): void {
    this.isVoting = false;
    this.endedAfter = this.agreed.last;
  }

  ran(check: number): void {
    this.sums.push(((this.sums.at(this.ranTurn) ?? 0) + check) >>> 0);
  }

  /** Says whether this peer votes, with the checks from the last agreed one on, since that may be disputed. */
  statement(): Said<'stint'> {
    const after = this.isVoting ? this.agreed.last : this.endedAfter;
    return { kind: 'stint', open: this.isVoting, ...this.ownChecks(after - 1) };
  }

  /** Questions to this member, and answers, may have been lost. */
  reconnected(seat: number): void {
    const stint = this.newest.get(seat);
    if (stint) stint.isAsked = false;
    this.recalledThrough.delete(seat);
  }

  mark(seat: number, turn: number, sum: number): void {
    const stint = this.newest.get(seat);
    if (stint?.isOpen && turn > stint.checks.last && turn <= this.ports.closed())
      stint.marks[turn - stint.checks.last - 1] = sum;
  }

  receive(from: number, message: Said<'stint' | 'recall' | 'checks'>): void {
    if (message.kind === 'recall') {
      if (message.stint !== this.stintId) return;
      // No check is given twice, so asking cannot wear this peer out.
      const answer = this.ownChecks(Math.max(message.after, this.recalledThrough.get(from) ?? 0));
      this.recalledThrough.set(from, answer.after + answer.checks.length);
      this.ports.send(from, { kind: 'checks', ...answer });
      return;
    }
    let stint = this.newest.get(from);
    if (message.kind === 'stint' && stint?.id !== message.stint) {
      const earlier = stint;
      if (earlier) this.retire(earlier);
      stint = new Stint(from, message.stint, message.after, message.sum);
      this.stints = [...this.stints.filter((each) => each.seat !== from || each === earlier), stint];
      this.newest.set(from, stint);
    }
    if (stint?.id !== message.stint) return;
    let { after, sum } = message;
    this.mark(from, after, sum);
    for (const check of message.checks) {
      sum = (sum + check) >>> 0;
      this.mark(from, ++after, sum);
    }
    if (message.kind === 'checks') {
      stint.isAsked = false;
      stint.lostThrough = message.after;
    } else if (!message.open) this.retire(stint);
  }

  /** Agrees on what it can, up to a turn that can no longer become void. Returns whether it got further. */
  advance(stable: number): boolean {
    const { agreed } = this;
    const before = agreed.last;
    for (const stint of this.stints) if (stint.marks.length > 0) this.resolve(stint);
    while (agreed.last < stable && !this.isTied && this.decide(agreed.last + 1));
    if (agreed.last === before) return false;
    for (const { checks } of this.stints) checks.dropThrough(agreed.last);
    this.sums.dropThrough(Math.min(agreed.last, this.ranTurn) - KEPT_TURNS);
    return true;
  }

  private retire(stint: Stint): void {
    stint.isOpen = false;
    stint.lostThrough = Number.POSITIVE_INFINITY;
  }

  private ownCheck(turn: number): number | undefined {
    const before = this.sums.at(turn - 1);
    const sum = this.sums.at(turn);
    return before === undefined || sum === undefined ? undefined : (sum - before) >>> 0;
  }

  private ownChecks(wanted: number): Omit<Said<'checks'>, 'kind'> {
    const { sums, ranTurn } = this;
    const after = Math.min(ranTurn, Math.max(wanted, sums.after + 1));
    const length = Math.min(ranTurn - after, MAX_FRAME_TURNS);
    const checks = Array.from({ length }, (_, index) => this.ownCheck(after + index + 1) as number);
    return { stint: this.stintId, after, sum: sums.at(after) ?? 0, checks };
  }

  /** Turns a stint's totals into checks. */
  private resolve(stint: Stint): void {
    const { checks, marks } = stint;
    while (marks.length > 0) {
      const count = marks.findIndex((mark) => mark !== undefined) + 1;
      const [base, turn] = [checks.last, checks.last + count];
      const sum = marks[count - 1] as number;
      const growth = (sum - stint.sum) >>> 0;
      const [ourBase, ourSum] = [this.sums.at(base), this.sums.at(turn)];
      if (count === 1) checks.push(growth);
      else if (ourBase !== undefined && ourSum !== undefined && growth === (ourSum - ourBase) >>> 0) {
        while (checks.last < turn) checks.push(this.ownCheck(checks.last + 1) as number);
      } else if (this.isVoting && ourBase !== undefined && ourSum === undefined) return;
      else if (turn <= stint.lostThrough) {
        // What it has already given is counted first.
        if (checks.length > 0 && checks.last > this.agreed.last) return;
        checks.restart(turn);
      } else {
        if (!stint.isAsked) this.ports.send(stint.seat, { kind: 'recall', stint: stint.id, after: base });
        stint.isAsked = true;
        return;
      }
      stint.sum = sum;
      marks.splice(0, count);
    }
  }

  private decide(turn: number): boolean {
    if (this.isVoting && this.ranTurn < turn) return false;
    for (const stint of this.newest.values()) if (!stint) return false;
    const votes = new Map<number, number>();
    const own = this.isVoting ? this.ownCheck(turn) : undefined;
    if (own !== undefined) votes.set(this.self, own);
    for (const stint of this.stints) {
      const { checks } = stint;
      // Its last checks may be the very ones that the others outvoted.
      if (this.isNewcomer && !stint.isOpen) continue;
      if (checks.last < turn && stint.marks.length > 0) this.resolve(stint);
      if (checks.last < turn && (stint.isOpen || stint.marks.length > 0)) return false;
      const check = checks.at(turn);
      if (check !== undefined && !votes.has(stint.seat)) votes.set(stint.seat, check);
    }
    if (votes.size === 0 && !this.stints.some(({ isOpen }) => isOpen)) return false;
    const { check, groups } = judge(votes);
    if (votes.size === 0 || (check === undefined && this.isNewcomer)) {
      // A newcomer passes over what it cannot judge. It needs only the turn of its snapshot, and later ones.
      this.agreed.restart(turn);
      return true;
    }
    this.isTied = check === undefined;
    if (groups && !this.isNewcomer) {
      for (const stint of this.stints) {
        if ((stint.checks.at(turn) ?? check) === check) continue;
        this.retire(stint);
        stint.marks = [];
        stint.checks.restart(turn);
      }
      this.ports.disputed(turn, groups, this.isTied);
    }
    if (check !== undefined) this.agreed.push(check);
    return true;
  }
}

/** A disagreement is settled by a room's rules. */
function judge(votes: ReadonlyMap<number, number>): Decision {
  const checks = [...votes.values()];
  if (checks.every((check) => check === checks[0])) return { check: checks[0] };
  const ballot = new Ballot(0);
  for (const [seat, check] of votes) {
    ballot.enrol(seat, 0);
    ballot.vote(seat, [check]);
  }
  return ballot.decide() as Decision;
}
