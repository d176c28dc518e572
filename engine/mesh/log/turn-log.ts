import { malformed } from '../../../sim/bytes.ts';
import type { SpeedRules } from '../../lockstep/speed-rules.ts';
import { TurnList } from '../../lockstep/turn-list.ts';
import type { PendingCommand } from '../../lockstep/turn-source.ts';
import type { Turn } from '../../protocol/log.ts';
import { type Epoch, type LogState, lastTurnOf } from '../messages.ts';
import { InputQueues } from './input-queues.ts';
import type { UnackedInputs } from './unacked-inputs.ts';

export interface TurnLogContext {
  readonly self: number;
  readonly turnMs: number;
  /** Infinity if the match has no set length. */
  readonly lastTurn: number;
  readonly unacked: UnackedInputs;
  readonly speedRules: SpeedRules;
  misbehaved(seat: number): void;
}

/**
 * This peer's copy of the log during one epoch. It keeps each sealed turn until the turn has been played here
 * and is stable, which means that every member has sealed it.
 */
export class TurnLog {
  readonly inputs: InputQueues;
  readonly unacked: UnackedInputs;
  readonly lastTurn: number;
  /** The last stable turn. Every later epoch's log includes it. */
  stable: number;
  private readonly self: number;
  private readonly turns: TurnList<Turn>;
  /** The turns up to here have been run, or are in a snapshot. */
  private played: number;

  /**
   * A member that stays passes its `previous` log, and gains the turns that others had sealed and it had not.
   * A peer that is admitted starts from the epoch's log alone: its own may end in turns that nobody else has.
   */
  constructor(epoch: Epoch, context: TurnLogContext, previous?: TurnLog) {
    const { log } = epoch;
    const { loggedCommands } = log.seats[context.self];
    this.self = context.self;
    this.unacked = context.unacked;
    this.lastTurn = context.lastTurn;
    this.turns = previous?.turns ?? new TurnList(log.after);
    this.stable = previous?.stable ?? log.after;
    this.played = previous?.played ?? log.after;
    if (previous) {
      for (const entries of log.turns.slice(this.turns.last - log.after)) this.append(entries);
      this.unacked.rewind(this.turns.last, loggedCommands);
    } else {
      for (const entries of log.turns) this.turns.push(entries);
      this.unacked.readmit(this.turns.last, loggedCommands, log.pause.number);
    }
    this.inputs = new InputQueues(
      epoch,
      context.turnMs,
      context.lastTurn,
      context.misbehaved,
      context.speedRules,
    );
  }

  /** The last turn for which this peer has said that it has no more commands. */
  get closed(): number {
    return this.inputs.closedBy(this.self);
  }

  get pending(): readonly PendingCommand[] {
    return this.unacked.outbox.pending(this.inputs.sealed + 1, this.closed + 1);
  }

  /** The turns that some member may lack, for a promise. */
  get state(): LogState {
    return this.inputs.logState(this.turns.between(this.stable));
  }

  /** Throws unless the epoch's log continues this one, with no gap and no turn taken back. */
  assertLeadsTo({ log }: Epoch): void {
    const sealed = this.turns.last;
    if (log.after > sealed || lastTurnOf(log) < sealed) throw malformed('an epoch does not continue the log');
  }

  /** Returns whether another turn could be sealed. */
  seal(): boolean {
    const entries = this.inputs.seal();
    if (entries) this.append(entries);
    return entries !== undefined;
  }

  peek(turn: number): Turn | undefined {
    return this.turns.at(turn);
  }

  take(turn: number): Turn | undefined {
    const entries = this.turns.at(turn);
    if (entries) this.playedThrough(turn);
    return entries;
  }

  playedThrough(turn: number): void {
    this.played = turn;
    this.unacked.outbox.release(turn);
    this.turns.dropThrough(Math.min(turn, this.stable));
  }

  stabilise(turn: number): void {
    while (this.stable < Math.min(turn, this.turns.last)) {
      this.stable++;
      this.unacked.confirm(this.stable, this.turns.at(this.stable) as Turn);
    }
    this.turns.dropThrough(Math.min(this.played, this.stable));
  }

  private append(entries: Turn): void {
    this.turns.push(entries);
    this.unacked.outbox.settle(this.turns.last, entries, this.self);
  }
}
