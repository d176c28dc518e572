import { LockstepError } from '../../../sim/errors.ts';
import { type Hello, MAX_SPECTATORS } from '../../protocol/messages.ts';
import type { Member } from '../member.ts';
import type { Roster } from '../roster.ts';
import type { Session } from '../session/session.ts';
import { endingFor, packPastMatch, withEnding } from './past-match.ts';

/** Tells those who return after their match how it ended, whether it was this room's or the last of its name. */
export class LateReturns {
  /** Somebody has lost their link or their seat, and may not know how the match went on. */
  hasMissing = false;
  /** The secrets' hashes of the latest spectators. A roster forgets one as soon as its link breaks. */
  private readonly spectators = new Set<string>();

  constructor(
    private readonly roster: Roster,
    private readonly session: () => Session | undefined,
    private readonly earlierMatch: Uint8Array | undefined,
  ) {}

  /** What the next room of this name needs for the same job. Nothing, if all left this match one by one. */
  get pastMatch(): Uint8Array | undefined {
    const outcome = this.session()?.outcome;
    if (!outcome) return undefined;
    const { reason, turn, result } = outcome;
    if (reason === 'unknown' || (reason === 'abandoned' && !this.hasMissing)) return undefined;
    const players = this.roster.members
      .filter(({ isPlayer }) => isPlayer)
      .map(({ secretHash }) => secretHash);
    return packPastMatch({ reason, turn, result }, [...players, ...this.spectators]);
  }

  admitted({ isPlayer, secretHash }: Member): void {
    const { spectators } = this;
    if (!isPlayer) spectators.add(secretHash);
    const [oldest] = spectators;
    if (spectators.size > MAX_SPECTATORS) spectators.delete(oldest);
  }

  /** Throws if the sender's match is over. `isClosed` says whether this room's is, for its members. */
  assertInTime({ room, resume }: Hello, secretHash: string, isClosed: boolean): void {
    const isMember =
      this.spectators.has(secretHash) || this.roster.members.some((each) => each.secretHash === secretHash);
    // A spectator of the earlier match would otherwise resume in this one.
    if (isMember ? isClosed : resume && endingFor(this.earlierMatch, secretHash))
      throw new LockstepError('no-room', `the match in room ${JSON.stringify(room)} is over`);
  }

  explain(refusal: LockstepError, hello: Hello, secretHash: string): LockstepError {
    return withEnding(
      refusal,
      hello,
      endingFor(this.pastMatch, secretHash) ?? endingFor(this.earlierMatch, secretHash),
    );
  }
}
