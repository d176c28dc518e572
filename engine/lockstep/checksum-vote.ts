import { REFEREE } from '../protocol/messages.ts';

interface Voter {
  readonly id: number;
  /** The last turn that this voter gave a checksum for. */
  voted: number;
  /** Its checksums for the turns after `decided`. */
  readonly checksums: number[];
  /** The voter has left the match, but the checksums that it gave before still count. */
  retired: boolean;
}

export interface Decision {
  /** Absent in a tie. */
  readonly checksum: number | undefined;
  /** Absent when all agree. Otherwise the voters by checksum, the believed or largest group first. */
  readonly groups?: number[][];
}

/**
 * Compares the peers' checksums turn by turn, and believes a majority or the referee. A turn is decided only
 * when every voter has voted on it, so that each still holds its state of that turn if there is a dispute.
 */
export class ChecksumVote {
  private voters: Voter[] = [];

  constructor(public decided: number) {}

  /** The next turn was decided before this vote was made, by an earlier owner of the room. */
  skipDecided(): void {
    this.decided++;
  }

  /** The voter's next checksum is for the turn after `turn`, which is not past `decided`. */
  enrol(id: number, turn: number): void {
    this.remove(id);
    this.voters.push({ id, voted: turn, checksums: [], retired: false });
    this.voters.sort((a, b) => a.id - b.id);
  }

  remove(id: number): void {
    this.voters = this.voters.filter((voter) => voter.id !== id);
  }

  retire(id: number): void {
    const voter = this.voters.find((each) => each.id === id);
    if (voter) voter.retired = true;
  }

  votedThrough(id: number): number | undefined {
    return this.voters.find((voter) => voter.id === id)?.voted;
  }

  vote(id: number, checksums: readonly number[]): void {
    const voter = this.voters.find((each) => each.id === id);
    if (!voter || voter.retired) return;
    for (const checksum of checksums) if (++voter.voted > this.decided) voter.checksums.push(checksum);
  }

  /** Decides the next turn, if every checksum for it is in. */
  decide(): Decision | undefined {
    for (const voter of this.voters) {
      if (voter.checksums.length > 0) continue;
      if (!voter.retired) return undefined;
      this.remove(voter.id);
    }
    const { voters } = this;
    if (voters.length === 0) return undefined;
    this.decided++;
    const checksums = voters.map((voter) => voter.checksums.shift() as number);
    if (checksums.every((checksum) => checksum === checksums[0])) return { checksum: checksums[0] };
    const weight = (group: number[]): number => (group.includes(REFEREE) ? voters.length : group.length);
    const sides = [...new Set(checksums)]
      .map((checksum) => ({
        checksum,
        group: voters.filter((_, i) => checksums[i] === checksum).map(({ id }) => id),
      }))
      .sort((a, b) => weight(b.group) - weight(a.group));
    const believed = 2 * weight(sides[0].group) > voters.length;
    return { checksum: believed ? sides[0].checksum : undefined, groups: sides.map(({ group }) => group) };
  }
}
