import { LockstepError } from '../../sim/errors.ts';
import type { Outbox } from '../lockstep/outbox.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import { decodeTurn, endOf, type Turn } from '../protocol/log.ts';
import type { ServerMessage } from '../protocol/messages.ts';

/** Turns that have arrived and not run, not counting those from before this peer joined. */
const MAX_BACKLOG_MS = 15 * 60_000;

/** What a client has of the room's log: the turns that it has yet to run, and the agreed checksums. */
export class ReceivedLog {
  readonly turns = new TurnList<Turn>();
  readonly agreed = new TurnList<number>();
  hasEnded = false;
  /** The seat's commands up to this turn are not in the outbox: they predate it, or were skipped over. */
  private settledThrough = 0;

  constructor(
    private readonly turnMs: number,
    private readonly outbox: Outbox,
  ) {}

  /** What a new connection asks the room to go on from. */
  get position(): { turn: number; agreed: number } {
    return { turn: this.turns.last, agreed: this.agreed.last };
  }

  isContinuedBy({ after, agreed }: ServerMessage<'start'>): boolean {
    return after === this.turns.last && agreed === this.agreed.last;
  }

  /**
   * Discards what was received. Called on the first `start`, and when the room cannot go on where this client
   * stopped.
   */
  restart({ after, agreed, sealed, loggedCommands }: ServerMessage<'start'>): void {
    this.outbox.skipTo(sealed, loggedCommands);
    this.settledThrough = sealed;
    this.turns.restart(after);
    this.agreed.restart(agreed);
  }

  add({ turns, checksums }: ServerMessage<'turns'>, self: number): void {
    for (const encoded of turns) {
      const entries = decodeTurn(encoded);
      this.turns.push(entries);
      if (entries.length === 0) continue;
      if (this.turns.last > this.settledThrough) this.outbox.settle(this.turns.last, entries, self);
      this.hasEnded = endOf(entries) !== undefined;
    }
    for (const checksum of checksums) this.agreed.push(checksum);
    if ((this.turns.last - Math.max(this.turns.after, this.settledThrough)) * this.turnMs > MAX_BACKLOG_MS) {
      throw new LockstepError(
        'too-slow',
        `this peer is more than ${MAX_BACKLOG_MS / 60_000} minutes behind the match`,
      );
    }
  }

  /** The peer's state now includes this turn. */
  dropThrough(turn: number): void {
    this.turns.dropThrough(turn);
    this.outbox.release(turn);
  }
}
