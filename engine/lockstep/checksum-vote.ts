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
  /** The checksum of the first of those groups, for a match that repairs a tie from it. */
  readonly leading?: number;
}

/** Decides one turn, from each voter's checksum in order of id. The referee outweighs all the rest. */
export function countVotes(votes: readonly (readonly [voter: number, checksum: number])[]): Decision {
  const first = votes.at(0)?.[1];
  if (votes.every(([, checksum]) => checksum === first)) return { checksum: first };
  const weight = (group: number[]): number => (group.includes(REFEREE) ? votes.length : group.length);
  const sides = [...new Set(votes.map(([, checksum]) => checksum))]
    .map((checksum) => ({
      checksum,
      group: votes.filter(([, given]) => given === checksum).map(([voter]) => voter),
    }))
    .sort((a, b) => weight(b.group) - weight(a.group));
  const believed = 2 * weight(sides[0].group) > votes.length;
  const leading = sides[0].checksum;
  return { checksum: believed ? leading : undefined, groups: sides.map(({ group }) => group), leading };
}

/**
 * Compares the peers' checksums turn by turn, and believes a majority or the referee. A turn is decided only
 * when every voter has voted on it, so that each still holds its state of that turn if there is a dispute.
 */
export class ChecksumVote {
  private voters: Voter[] = [];

  constructor(public decided: number) {}

  /** This many turns were decided before this vote was made, by an earlier owner of the room. */
  skipDecided(turns: number): void {
    this.decided += turns;
  }

  /** Adds a voter whose first checksum will be for `turn + 1`. `turn` must not exceed `decided`. */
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

  /** Just after `decide`, these are the voters on that turn. */
  get voterIds(): number[] {
    return this.voters.map(({ id }) => id);
  }

  votedThrough(id: number): number | undefined {
    return this.voters.find((voter) => voter.id === id)?.voted;
  }

  vote(id: number, checksums: readonly number[]): void {
    const voter = this.voters.find((each) => each.id === id);
    if (!voter || voter.retired) return;
    for (const checksum of checksums) if (++voter.voted > this.decided) voter.checksums.push(checksum);
  }

  /** Every checksum for the next turn is in. */
  get isComplete(): boolean {
    for (const voter of this.voters) if (voter.checksums.length === 0 && !voter.retired) return false;
    return this.voters.length > 0;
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
    const first = voters[0].checksums[0];
    if (voters.every(({ checksums }) => checksums[0] === first)) {
      // This is every turn of a sound match, so it makes no list of the votes.
      for (const { checksums } of voters) checksums.shift();
      return { checksum: first };
    }
    return countVotes(voters.map(({ id, checksums }) => [id, checksums.shift() as number]));
  }
}
