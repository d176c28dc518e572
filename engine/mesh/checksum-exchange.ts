import { countVotes } from '../lockstep/checksum-vote.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import { MAX_FRAME_TURNS, type Verdict } from '../protocol/messages.ts';
import { ChecksumRun } from './checksum-run.ts';
import type { MeshMessage, PeerMessage } from './messages.ts';

/** This peer's checksums are kept this far behind the last agreed turn, for a peer that is slower to compare. */
const KEPT_TURNS = 2048;

export interface ChecksumExchangePorts {
  send(to: number, message: MeshMessage): void;
  /** The last turn that this peer has closed. No peer can have run a later one. */
  closed(): number;
  judge(turn: number, groups: number[][], tie: boolean): Verdict;
  disputed(verdict: Verdict): void;
}

/**
 * Collects every member's checksum for each turn, and holds the vote that finds a desync. One instance lasts
 * from this peer's admission until it is dropped.
 *
 * To save bytes, a heartbeat carries only the running total of its sender's checksums. If that total has grown
 * by as much as this peer's own, the checksums in between are taken to be equal. Only otherwise does this peer
 * ask for them one by one.
 */
export class ChecksumExchange {
  readonly agreed: TurnList<number>;
  /** This peer has a state that is not known to be wrong, so its checksums count in the vote. */
  isVoting = false;
  /** The running totals of this peer's own checksum run, or of its last one while it has no state. */
  private readonly sums = new TurnList<number>();
  private runId = 0;
  /** The other members' runs: each one's newest, and the one before, which may still have turns to vote on. */
  private runs: ChecksumRun[] = [];
  /** By seat, each other member's newest run; undefined until its first `voting` message arrives. */
  private readonly newest = new Map<number, ChecksumRun | undefined>();
  /** By seat, the last turn whose checksum this peer has sent in answer to `getChecksums`. */
  private readonly answeredThrough = new Map<number, number>();
  private isTied = false;
  /** This peer has not loaded a state since its admission, so it may have missed some votes on a turn. */
  private isNewcomer = true;
  /** The last agreed turn when this peer's own run ended. */
  private endedAfter = 0;

  /** Compares the turns that follow turn `after`. */
  constructor(
    private readonly self: number,
    after: number,
    private readonly ports: ChecksumExchangePorts,
  ) {
    this.agreed = new TurnList(after);
  }

  get ranTurn(): number {
    return this.sums.last;
  }

  get sum(): number | undefined {
    return this.isVoting ? this.sums.at(this.ranTurn) : undefined;
  }

  /**
   * A turn whose vote this peer missed gets -1, which no state matches. A snapshot of that turn is then
   * rejected at once, where it would otherwise wait for a vote that never comes.
   */
  agreedAt(turn: number): number | undefined {
    return !this.isVoting && turn <= this.agreed.after ? -1 : this.agreed.at(turn);
  }

  holdsState(seat: number): boolean {
    if (seat === this.self) return this.isVoting;
    return this.newest.has(seat) && (this.newest.get(seat)?.isOpen ?? true);
  }

  /** Whether the vote on the next turn is waiting for this member's checksum. */
  awaits(seat: number): boolean {
    return (
      !this.isTied &&
      this.holdsState(seat) &&
      (this.newest.get(seat)?.checksums.last ?? 0) <= this.agreed.last
    );
  }

  /** The turn on which this member was outvoted here, until it says that it has discarded that state. */
  outvotedAt(seat: number): number | undefined {
    return this.newest.get(seat)?.outvotedAt;
  }

  /**
   * Forgets the checksums of peers that were dropped, also if they are readmitted at once: they may have run
   * turns that the new epoch's log does not have.
   */
  setMembers(others: readonly number[], admitted: number | undefined): void {
    const stays = (seat: number): boolean => others.includes(seat) && seat !== admitted;
    this.runs = this.runs.filter(({ seat }) => stays(seat));
    for (const seat of this.newest.keys()) if (!stays(seat)) this.newest.delete(seat);
    for (const seat of others) this.newest.set(seat, this.newest.get(seat));
  }

  /** This peer has loaded a state of this turn, and starts a new run. */
  begin(turn: number): void {
    this.runId++;
    this.isVoting = true;
    this.isNewcomer = false;
    // The run includes the snapshot's own turn. This peer may pass the snapshot on, and the receiver needs a
    // vote on that turn to accept it.
    const checksum = this.agreed.at(turn);
    this.sums.restart(turn - (checksum === undefined ? 1 : 2));
    this.sums.push(0);
    if (checksum !== undefined) this.ran(checksum);
    this.answeredThrough.clear();
  }

  end(): void {
    this.isVoting = false;
    this.endedAfter = this.agreed.last;
  }

  ran(checksum: number): void {
    this.sums.push(((this.sums.at(this.ranTurn) ?? 0) + checksum) >>> 0);
  }

  /**
   * Tells the others whether this peer votes. It repeats the checksums from the last agreed turn on, because a
   * slower peer may not have decided that turn yet.
   */
  votingMessage(): PeerMessage<'voting'> {
    const after = this.isVoting ? this.agreed.last : this.endedAfter;
    return { kind: 'voting', isVoting: this.isVoting, ...this.ownChecksums(after - 1) };
  }

  /** The link to this member is new, so a request or an answer on the old link may have been lost. */
  reconnected(seat: number): void {
    const run = this.newest.get(seat);
    if (run) run.isAsked = false;
    this.answeredThrough.delete(seat);
  }

  /** Records a member's running total at a turn. */
  noteSum(seat: number, turn: number, sum: number): void {
    const run = this.newest.get(seat);
    if (run?.isOpen && turn > run.checksums.last && turn <= this.ports.closed())
      run.laterSums[turn - run.checksums.last - 1] = sum;
  }

  receive(from: number, message: PeerMessage<'voting' | 'getChecksums' | 'checksums'>): void {
    if (message.kind === 'getChecksums') {
      if (message.runId !== this.runId) return;
      // Each checksum is sent at most once on a link, so a peer that keeps asking costs this one little.
      const answer = this.ownChecksums(Math.max(message.after, this.answeredThrough.get(from) ?? 0));
      this.answeredThrough.set(from, answer.after + answer.checksums.length);
      this.ports.send(from, { kind: 'checksums', ...answer });
      return;
    }
    let run = this.newest.get(from);
    if (message.kind === 'voting' && run?.id !== message.runId) {
      const earlier = run;
      if (earlier) earlier.close();
      run = new ChecksumRun(from, message.runId, message.after, message.sum);
      this.runs = [...this.runs.filter((each) => each.seat !== from || each === earlier), run];
      this.newest.set(from, run);
    }
    if (run?.id !== message.runId) return;
    let { after, sum } = message;
    this.noteSum(from, after, sum);
    for (const checksum of message.checksums) {
      sum = (sum + checksum) >>> 0;
      this.noteSum(from, ++after, sum);
    }
    if (message.kind === 'checksums') {
      run.isAsked = false;
      run.lostThrough = message.after;
    } else if (!message.isVoting) {
      run.outvotedAt = undefined;
      run.close();
    }
  }

  /** Drops the agreed checksums that the peer has had the chance to compare with its own. */
  trim(): void {
    if (this.isVoting) this.agreed.dropThrough(Math.min(this.agreed.last, this.ranTurn) - 1);
  }

  /** Votes on as many turns as it can, up to the last stable one. Returns whether more turns are agreed. */
  advance(stable: number): boolean {
    const { agreed } = this;
    const before = agreed.last;
    for (const run of this.runs) if (run.laterSums.length > 0) this.resolve(run);
    while (agreed.last < stable && !this.isTied && this.decide(agreed.last + 1));
    if (agreed.last === before) return false;
    for (const { checksums } of this.runs) checksums.dropThrough(agreed.last);
    this.sums.dropThrough(Math.min(agreed.last, this.ranTurn) - KEPT_TURNS);
    return true;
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
    return { runId: this.runId, after, sum: sums.at(after) ?? 0, checksums };
  }

  /** Turns a run's totals into single checksums, and asks its peer for those that cannot be derived. */
  private resolve(run: ChecksumRun): void {
    const { checksums, laterSums } = run;
    while (laterSums.length > 0) {
      const count = laterSums.findIndex((sum) => sum !== undefined) + 1;
      const [base, turn] = [checksums.last, checksums.last + count];
      const sum = laterSums[count - 1] as number;
      const growth = (sum - run.sum) >>> 0;
      const [ourBase, ourSum] = [this.sums.at(base), this.sums.at(turn)];
      if (count === 1) checksums.push(growth);
      else if (ourBase !== undefined && ourSum !== undefined && growth === (ourSum - ourBase) >>> 0) {
        while (checksums.last < turn) checksums.push(this.ownChecksum(checksums.last + 1) as number);
      } else if (this.isVoting && ourBase !== undefined && ourSum === undefined) return;
      else if (turn <= run.lostThrough) {
        // Skipping the gap discards the checksums before it, so wait until those have been voted on.
        if (checksums.length > 0 && checksums.last > this.agreed.last) return;
        checksums.restart(turn);
      } else {
        if (!run.isAsked) this.ports.send(run.seat, { kind: 'getChecksums', runId: run.id, after: base });
        run.isAsked = true;
        return;
      }
      run.sum = sum;
      laterSums.splice(0, count);
    }
  }

  private decide(turn: number): boolean {
    if (this.isVoting && this.ranTurn < turn) return false;
    for (const run of this.newest.values()) if (!run) return false;
    const votes = new Map<number, number>();
    const own = this.isVoting ? this.ownChecksum(turn) : undefined;
    if (own !== undefined) votes.set(this.self, own);
    for (const run of this.runs) {
      const { checksums } = run;
      if (checksums.last < turn && run.laterSums.length > 0) this.resolve(run);
      if (checksums.last < turn && (run.isOpen || run.laterSums.length > 0)) return false;
      const checksum = checksums.at(turn);
      if (checksum !== undefined && !votes.has(run.seat)) votes.set(run.seat, checksum);
    }
    if (votes.size === 0 && !this.runs.some(({ isOpen }) => isOpen)) return false;
    const { checksum: believed, groups, leading } = countVotes([...votes].sort(([a], [b]) => a - b));
    // A newcomer cannot tell whether an ended run was outvoted before it joined. Such a run may therefore cast
    // doubt on a checksum, but never vouches for one.
    const isVouchedFor = (run: ChecksumRun): boolean => run.isOpen && run.checksums.at(turn) === believed;
    if (votes.size === 0 || (this.isNewcomer && (believed === undefined || !this.runs.some(isVouchedFor)))) {
      // Skip a turn that cannot be judged here. A newcomer needs only its snapshot's turn and later ones.
      this.agreed.restart(turn);
      return true;
    }
    const verdict =
      groups && !this.isNewcomer ? this.ports.judge(turn, groups, believed === undefined) : undefined;
    this.isTied = verdict?.tie ?? false;
    const checksum = this.isTied ? undefined : (believed ?? leading);
    if (verdict) {
      for (const run of this.runs) {
        if ((run.checksums.at(turn) ?? checksum) === checksum) continue;
        if (run.isOpen) run.outvotedAt = turn;
        run.close();
        run.laterSums = [];
        run.checksums.restart(turn);
      }
      this.ports.disputed(verdict);
    }
    if (checksum !== undefined) this.agreed.push(checksum);
    return true;
  }
}
