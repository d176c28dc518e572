import { malformed } from '../../../sim/bytes.ts';
import { TurnList } from '../../lockstep/turn-list.ts';
import type { Turn } from '../../protocol/log.ts';
import { lastTurnOf, type Standing, type View } from '../messages.ts';
import { InputQueues } from './input-queues.ts';
import { UnackedInputs } from './unacked-inputs.ts';

export interface TurnLogPorts {
  refused(command: Uint8Array, reason: string): void;
  misbehaved(seat: number): void;
}

/** This peer's copy of the log, from view to view. */
export class TurnLog {
  inputs: InputQueues;
  readonly unacked: UnackedInputs;
  /** Every member has sealed the turns up to here, so no decision can make them void. */
  stable = 0;
  private readonly turns = new TurnList<Turn>();
  /** The turns up to here have been run, or are in a snapshot. */
  private played = 0;

  constructor(
    private readonly self: number,
    first: View,
    private readonly turnMs: number,
    /** Infinity if the match has no set length. */
    readonly lastTurn: number,
    private readonly ports: TurnLogPorts,
  ) {
    this.unacked = new UnackedInputs(self, ports.refused);
    this.inputs = this.inputsOf(first);
  }

  /** The last turn for which this peer has said that it has no more commands. */
  get closed(): number {
    return this.inputs.streams[this.self].closed;
  }

  get standing(): Standing {
    return this.inputs.standing(this.turns.between(this.stable));
  }

  /** Drops this peer's own log, which may end in void turns, for the view's. */
  enter(view: View): void {
    const { standing } = view;
    this.turns.restart(standing.after);
    for (const entries of standing.turns) this.turns.push(entries);
    this.stable = standing.after;
    this.played = standing.after;
    this.unacked.readmit(this.turns.last, standing.seats[this.self].loggedCommands);
    this.inputs = this.inputsOf(view);
  }

  /** Throws unless the view's log takes up this peer's. */
  assertLeadsTo({ standing }: View): void {
    const sealed = this.turns.last;
    if (standing.after > sealed || lastTurnOf(standing) < sealed)
      throw malformed('a view does not continue the log');
  }

  /** Adds the turns that others had sealed and this peer had not. */
  continueInto(view: View): void {
    const { standing } = view;
    for (const entries of standing.turns.slice(this.turns.last - standing.after)) this.append(entries);
    this.unacked.rewind(this.turns.last, standing.seats[this.self].loggedCommands);
    this.inputs = this.inputsOf(view);
  }

  /** Returns whether another turn could be sealed. */
  seal(): boolean {
    const entries = this.inputs.seal();
    if (entries) this.append(entries);
    return entries !== undefined;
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

  private inputsOf(view: View): InputQueues {
    return new InputQueues(view, this.turnMs, this.lastTurn, this.ports.misbehaved);
  }
}
