import { ChecksumVote } from '../../lockstep/checksum-vote.ts';
import { DesyncJudge, outvoted } from '../../lockstep/desync-verdict.ts';
import type { MatchStart } from '../../lockstep/turn-source.ts';
import { decodeTurn } from '../../protocol/log.ts';
import { REFEREE, type Verdict } from '../../protocol/messages.ts';
import type { RoomReferee } from '../ports.ts';
import { ResultVote } from './result-vote.ts';

export interface AgreementPorts {
  /** The next turn's checksum is agreed. */
  agreed(checksum: number): void;
  /** The outvoted players must sit out, and the stopped ones leave. */
  verdict(verdict: Verdict): void;
  /** There is more to store about the result. */
  resultsChanged(): void;
}

/** Settles what a room believes: each turn's checksum, who differs from it, and the match's result. */
export class Agreement {
  readonly vote: ChecksumVote;
  readonly results = new ResultVote();
  /**
   * After a tie, comparing stops for good. Agreed checksums are stored by position and the tied turn has none,
   * so a later one would be filed under the wrong turn.
   */
  hasTied = false;
  private readonly desyncs: DesyncJudge;

  constructor(
    { settings, setup }: MatchStart,
    origin: number,
    private readonly referee: RoomReferee | undefined,
    private readonly ports: AgreementPorts,
  ) {
    this.vote = new ChecksumVote(origin);
    this.desyncs = new DesyncJudge(settings, setup.turnMs);
  }

  /** A referee runs the turns, and votes on them, once they are published. */
  published(turns: readonly Uint8Array[]): void {
    const { referee } = this;
    if (referee) for (const turn of turns) this.vote.vote(REFEREE, [referee.run(decodeTurn(turn))]);
  }

  /** Decides every turn whose votes are all in. */
  compareChecksums(): void {
    const { vote, results, referee, ports } = this;
    if (referee?.result && results.impose(referee.result)) ports.resultsChanged();
    if (this.hasTied) return;
    for (let decision = vote.decide(); decision; decision = vote.decide()) {
      const { groups, leading, checksum = leading } = decision;
      // The votes are counted first, since a verdict takes the outvoted off the list of voters.
      if (!referee && results.claims.length > 0 && results.count(vote.decided, vote.voterIds))
        ports.resultsChanged();
      if (groups) this.judge(groups, decision.checksum === undefined);
      if (this.hasTied || checksum === undefined) return;
      ports.agreed(checksum);
      referee?.agreed(vote.decided);
    }
  }

  private judge(groups: number[][], tie: boolean): void {
    const verdict = this.desyncs.judge(this.vote.decided, groups, tie);
    this.hasTied = verdict.tie;
    if (!tie) this.results.withdraw(outvoted(verdict));
    this.ports.verdict(verdict);
  }
}
