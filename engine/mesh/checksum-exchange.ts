import { ChecksumVote, type Decision } from '../lockstep/checksum-vote.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import { MAX_FRAME_TURNS } from '../protocol/messages.ts';
import type { MeshMessage, PeerMessage } from './messages.ts';

/** This peer's checks are kept this far behind the last agreed turn, for a peer that is slower to compare. */
const KEPT_TURNS = 2048;

export interface ChecksumExchangePorts {
  send(to: number, message: MeshMessage): void;
  /** The last turn that this peer has closed, which no peer can have run past. */
  closed(): number;
  disputed(turn: number, groups: number[][], tie: boolean): void;
}

/** One peer's unbroken run of checks. */
class ChecksumRun {
  readonly checksums: TurnList<number>;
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
    this.checksums = new TurnList(after);
  }
}

/**
 * Compares the members' checks. A pulse carries a running total, so if it has grown by as much as this
 * peer's own, the checks in between are this peer's too. Only otherwise are they asked for.
 */
export class ChecksumExchange {
  readonly agreed = new TurnList<number>();
  /** This peer has a good state, and gives its checks. */
  isVoting = false;
  /** Totals of this peer's present or last stint, from the turn that it follows. */
  private readonly sums = new TurnList<number>();
  private stintId = 0;
  private stints: ChecksumRun[] = [];
  /** Each other member's newest stint, or nothing until it has said. */
  private readonly newest = new Map<number, ChecksumRun | undefined>();
  private readonly recalledThrough = new Map<number, number>();
  private isTied = false;
  /** It has had no state since it was let in, so it may have heard only some of a turn's checks. */
  private isNewcomer = true;
  /** The last agreed turn when this peer's stint ended. */
  private endedAfter = 0;

  constructor(
    private readonly self: number,
    private readonly ports: ChecksumExchangePorts,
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
      !this.isTied &&
      this.holdsState(seat) &&
      (this.newest.get(seat)?.checksums.last ?? 0) <= this.agreed.last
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
    const checksum = this.agreed.at(turn);
    this.sums.restart(turn - (checksum === undefined ? 1 : 2));
    this.sums.push(0);
    if (checksum !== undefined) this.ran(checksum);
    this.recalledThrough.clear();
  }

  end(): void {
    this.isVoting = false;
    this.endedAfter = this.agreed.last;
  }

  ran(checksum: number): void {
    this.sums.push(((this.sums.at(this.ranTurn) ?? 0) + checksum) >>> 0);
  }

  /** Says whether this peer votes, with the checks from the last agreed one on, since that may be disputed. */
  statement(): PeerMessage<'stint'> {
    const after = this.isVoting ? this.agreed.last : this.endedAfter;
    return { kind: 'stint', open: this.isVoting, ...this.ownChecksums(after - 1) };
  }

  /** Questions to this member, and answers, may have been lost. */
  reconnected(seat: number): void {
    const stint = this.newest.get(seat);
    if (stint) stint.isAsked = false;
    this.recalledThrough.delete(seat);
  }

  mark(seat: number, turn: number, sum: number): void {
    const stint = this.newest.get(seat);
    if (stint?.isOpen && turn > stint.checksums.last && turn <= this.ports.closed())
      stint.marks[turn - stint.checksums.last - 1] = sum;
  }

  receive(from: number, message: PeerMessage<'stint' | 'recall' | 'checksums'>): void {
    if (message.kind === 'recall') {
      if (message.stint !== this.stintId) return;
      // No check is given twice, so asking cannot wear this peer out.
      const answer = this.ownChecksums(Math.max(message.after, this.recalledThrough.get(from) ?? 0));
      this.recalledThrough.set(from, answer.after + answer.checksums.length);
      this.ports.send(from, { kind: 'checksums', ...answer });
      return;
    }
    let stint = this.newest.get(from);
    if (message.kind === 'stint' && stint?.id !== message.stint) {
      const earlier = stint;
      if (earlier) this.retire(earlier);
      stint = new ChecksumRun(from, message.stint, message.after, message.sum);
      this.stints = [...this.stints.filter((each) => each.seat !== from || each === earlier), stint];
      this.newest.set(from, stint);
    }
    if (stint?.id !== message.stint) return;
    let { after, sum } = message;
    this.mark(from, after, sum);
    for (const checksum of message.checksums) {
      sum = (sum + checksum) >>> 0;
      this.mark(from, ++after, sum);
    }
    if (message.kind === 'checksums') {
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
    for (const { checksums } of this.stints) checksums.dropThrough(agreed.last);
    this.sums.dropThrough(Math.min(agreed.last, this.ranTurn) - KEPT_TURNS);
    return true;
  }

  private retire(stint: ChecksumRun): void {
    stint.isOpen = false;
    stint.lostThrough = Number.POSITIVE_INFINITY;
  }

  private ownChecksum(turn: number): number | undefined {
    const before = this.sums.at(turn - 1);
    const sum = this.sums.at(turn);
    return before === undefined || sum === undefined ? undefined : (sum - before) >>> 0;
  }

  private ownChecksums(wanted: number): Omit<PeerMessage<'checksums'>, 'kind'> {
    const { sums, ranTurn } = this;
    const after = Math.min(ranTurn, Math.max(wanted, sums.after + 1));
    const length = Math.min(ranTurn - after, MAX_FRAME_TURNS);
    const checksums = Array.from({ length }, (_, index) => this.ownChecksum(after + index + 1) as number);
    return { stint: this.stintId, after, sum: sums.at(after) ?? 0, checksums };
  }

  /** Turns a stint's totals into checks. */
  private resolve(stint: ChecksumRun): void {
    const { checksums, marks } = stint;
    while (marks.length > 0) {
      const count = marks.findIndex((mark) => mark !== undefined) + 1;
      const [base, turn] = [checksums.last, checksums.last + count];
      const sum = marks[count - 1] as number;
      const growth = (sum - stint.sum) >>> 0;
      const [ourBase, ourSum] = [this.sums.at(base), this.sums.at(turn)];
      if (count === 1) checksums.push(growth);
      else if (ourBase !== undefined && ourSum !== undefined && growth === (ourSum - ourBase) >>> 0) {
        while (checksums.last < turn) checksums.push(this.ownChecksum(checksums.last + 1) as number);
      } else if (this.isVoting && ourBase !== undefined && ourSum === undefined) return;
      else if (turn <= stint.lostThrough) {
        // What it has already given is counted first.
        if (checksums.length > 0 && checksums.last > this.agreed.last) return;
        checksums.restart(turn);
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
    const own = this.isVoting ? this.ownChecksum(turn) : undefined;
    if (own !== undefined) votes.set(this.self, own);
    for (const stint of this.stints) {
      const { checksums } = stint;
      // Its last checks may be the very ones that the others outvoted.
      if (this.isNewcomer && !stint.isOpen) continue;
      if (checksums.last < turn && stint.marks.length > 0) this.resolve(stint);
      if (checksums.last < turn && (stint.isOpen || stint.marks.length > 0)) return false;
      const checksum = checksums.at(turn);
      if (checksum !== undefined && !votes.has(stint.seat)) votes.set(stint.seat, checksum);
    }
    if (votes.size === 0 && !this.stints.some(({ isOpen }) => isOpen)) return false;
    const { checksum, groups } = judge(votes);
    if (votes.size === 0 || (checksum === undefined && this.isNewcomer)) {
      // A newcomer passes over what it cannot judge. It needs only the turn of its snapshot, and later ones.
      this.agreed.restart(turn);
      return true;
    }
    this.isTied = checksum === undefined;
    if (groups && !this.isNewcomer) {
      for (const stint of this.stints) {
        if ((stint.checksums.at(turn) ?? checksum) === checksum) continue;
        this.retire(stint);
        stint.marks = [];
        stint.checksums.restart(turn);
      }
      this.ports.disputed(turn, groups, this.isTied);
    }
    if (checksum !== undefined) this.agreed.push(checksum);
    return true;
  }
}

/** A disagreement is settled by a room's rules. */
function judge(votes: ReadonlyMap<number, number>): Decision {
  const checksums = [...votes.values()];
  if (checksums.every((checksum) => checksum === checksums[0])) return { checksum: checksums[0] };
  const ballot = new ChecksumVote(0);
  for (const [seat, checksum] of votes) {
    ballot.enrol(seat, 0);
    ballot.vote(seat, [checksum]);
  }
  return ballot.decide() as Decision;
}
