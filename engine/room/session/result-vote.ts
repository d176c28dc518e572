import { sameBytes } from '../../../sim/bytes.ts';
import { MAX_PLAYERS } from '../../../sim/game.ts';
import { type LogEnd, seats } from '../../protocol/log.ts';
import { type EncodedResult, resultFields } from '../../protocol/result.ts';
import { flag, list, optional, record, uint, type ValueOf } from '../../protocol/shape.ts';

const claimShape = record({ ...resultFields, seats });
/** An ending by the rules, and the seats that have reported it. */
export type Claim = ValueOf<typeof claimShape>;

/** What a room stores of its `ResultVote`, so it is format. */
export const resultVoteShape = record({
  claims: list(claimShape, MAX_PLAYERS + 1),
  /** The place in `claims` of the one that is believed. */
  believed: optional(uint(MAX_PLAYERS)),
  hadOldPlayer: flag,
});
type Stored = ValueOf<typeof resultVoteShape>;

/** How a match has ended, as far as its room can tell. */
export interface Outcome {
  /** `unknown`: every player has gone, and some were of release 1, which cannot report an ending. */
  readonly reason: 'finished' | 'unknown' | LogEnd;
  readonly turn: number;
  /** A referee or a majority vouches for this ending. */
  readonly isAgreed: boolean;
  /** False while checksums or reports that are still to come could change it. */
  readonly isSettled: boolean;
  /** Set only for an agreed ending by the rules: what they passed to `end`, as a value. */
  readonly result?: Uint8Array;
}

const isSame = (a: EncodedResult, b: EncodedResult): boolean =>
  a.turn === b.turn && (a.result && b.result ? sameBytes(a.result, b.result) : a.result === b.result);

/**
 * Collects the endings that players report, and believes one that has a majority. A player reports before it
 * sends that turn's checksum, so the ending is settled, and stored, before any peer hears that the turn is agreed.
 */
export class ResultVote {
  /** Each seat is in at most one. */
  claims: readonly Claim[] = [];
  /** Once set, nothing changes any more. */
  believed: Claim | undefined;
  private hadOldPlayer = false;

  restore(stored: Stored | undefined): void {
    this.claims = stored?.claims ?? [];
    this.believed = stored?.believed === undefined ? undefined : this.claims.at(stored.believed);
    this.hadOldPlayer = stored?.hadOldPlayer ?? false;
  }

  /** Absent while there is nothing to keep, so that release 1 could still read the room. */
  get stored(): Stored | undefined {
    const { claims, believed, hadOldPlayer } = this;
    if (claims.length === 0 && !hadOldPlayer) return undefined;
    return { claims, believed: believed && claims.indexOf(believed), hadOldPlayer };
  }

  noteOldPlayer(): void {
    this.hadOldPlayer = true;
  }

  report(seat: number, { turn, result }: EncodedResult): void {
    if (this.believed) return;
    this.withdraw([seat]);
    // A copy, since the bytes may be a view of a large buffer.
    const fresh = { turn, result: result && Uint8Array.from(result), seats: [] };
    const claim: Claim = this.claims.find((each) => isSame(each, fresh)) ?? fresh;
    const seats = [...claim.seats, seat].sort((a, b) => a - b);
    this.claims = [...this.claims.filter((each) => each !== claim), { ...claim, seats }];
  }

  /** A referee's word outweighs all the players'. Returns whether that settled the ending. */
  impose(ending: EncodedResult): boolean {
    if (this.believed) return false;
    this.believed = this.claims.find((each) => isSame(each, ending)) ?? { ...ending, seats: [] };
    if (!this.claims.includes(this.believed)) this.claims = [...this.claims, this.believed];
    return true;
  }

  /** Forgets what these seats reported, as their states were wrong. Only claims of turns before `before` go. */
  withdraw(seats: readonly number[], before = Number.POSITIVE_INFINITY): void {
    if (this.believed) return;
    const keeps = (claim: Claim, seat: number): boolean => claim.turn >= before || !seats.includes(seat);
    this.claims = this.claims
      .map((claim) => ({ ...claim, seats: claim.seats.filter((seat) => keeps(claim, seat)) }))
      .filter((claim) => claim.seats.length > 0);
  }

  /**
   * Call it when a turn's checksums have been compared. Returns whether there is anything new to store.
   *
   * A seat that reported an earlier ending and left still counts against this one. Otherwise a loser could play
   * on alone after the real end, and be a majority of one.
   */
  count(turn: number, voters: readonly number[]): boolean {
    if (this.believed) return false;
    const { length } = this.claims;
    this.withdraw(voters, turn);
    const electorate = new Set([...voters, ...this.claims.flatMap(({ seats }) => seats)]);
    const current = this.claims.filter((claim) => claim.turn === turn);
    this.believed = current.find(({ seats }) => 2 * seats.length > electorate.size);
    return current.length > 0 || this.claims.length < length;
  }

  /** `logEnd` is why the log ends, if it has. Absent until the match is known to be over. */
  outcome(logEnd: LogEnd | undefined, sealed: number, agreedTurn: number): Outcome | undefined {
    const { believed, claims } = this;
    if (believed) {
      const { turn, result } = believed;
      return { reason: 'finished', turn, isAgreed: result !== undefined, isSettled: true, result };
    }
    if (!logEnd) return undefined;
    const isSettled = logEnd !== 'turns' || agreedTurn >= sealed;
    if (logEnd !== 'desync' && claims.length > 0)
      return {
        reason: 'finished',
        turn: Math.min(...claims.map(({ turn }) => turn)),
        isAgreed: false,
        isSettled,
      };
    const reason = logEnd === 'abandoned' && this.hadOldPlayer ? 'unknown' : logEnd;
    return { reason, turn: sealed, isAgreed: logEnd === 'turns' && isSettled, isSettled };
  }
}
