import { messageOf } from '../../../sim/errors.ts';
import type { DepartureReason } from '../../../sim/game.ts';
import { Outbox } from '../../lockstep/outbox.ts';
import type { Turn } from '../../protocol/log.ts';
import type { PeerMessage, Request } from '../messages.ts';

/**
 * This peer's own commands and requests, until every member has sealed them. Having run here is not enough:
 * that turn may prove void, and then they are sent again.
 */
export class UnackedInputs {
  outbox: Outbox;
  /** Those of this view that some member may lack. */
  bundles: PeerMessage<'bundle'>[] = [];
  private requests: Request[] = [];
  private unconfirmed: Uint8Array[] = [];
  /** The seat's number for the first of `unconfirmed`. */
  private firstNumber = 0;
  /** The seat's commands up to this turn are from before this peer was last let in. */
  private admittedAfter = 0;

  constructor(
    private readonly self: number,
    private readonly refused: (command: Uint8Array, reason: string) => void,
  ) {
    this.outbox = new Outbox(refused);
  }

  send(command: Uint8Array): void {
    this.outbox.add(command);
    this.unconfirmed.push(command);
  }

  /** It replaces a waiting one of its kind. */
  request(request: Request): void {
    this.requests = [...this.requests.filter(({ kind }) => kind !== request.kind), request];
  }

  /** The bundle for a turn, if there is anything to put in it. A leave follows the last command. */
  stamp(turn: number, leaving?: DepartureReason): PeerMessage<'bundle'> | undefined {
    if (!this.outbox.hasUnsent && this.requests.length === 0 && !leaving) return undefined;
    const commands = this.outbox.stamp(turn);
    if (leaving && !this.outbox.hasUnsent) this.request({ kind: 'leave', reason: leaving });
    const bundle = { kind: 'bundle', turn, commands, requests: this.requests } as const;
    this.requests = [];
    this.bundles.push(bundle);
    return bundle;
  }

  /** Every member has sealed this turn. */
  confirm(turn: number, entries: Turn): void {
    while (this.bundles.length > 0 && this.bundles[0].turn <= turn) this.bundles.shift();
    if (turn <= this.admittedAfter) return;
    for (const entry of entries) {
      if (entry.kind !== 'command' || entry.player !== this.self) continue;
      this.unconfirmed.shift();
      this.firstNumber++;
    }
  }

  /** A new view's log holds `numbered` of this seat's commands up to `turn`. The rest go out again. */
  rewind(turn: number, loggedCommands: number): void {
    const undone = this.bundles.filter((bundle) => bundle.turn > turn).flatMap(({ requests }) => requests);
    for (const request of [...undone, ...this.requests]) this.request(request);
    this.bundles = [];
    this.outbox.rewind(loggedCommands);
  }

  /** Like `rewind`, for a peer whose own log does not lead up to the view's. */
  readmit(turn: number, loggedCommands: number): void {
    const again = this.unconfirmed.slice(Math.max(0, loggedCommands - this.firstNumber));
    this.unconfirmed = [];
    this.firstNumber = loggedCommands;
    this.admittedAfter = turn;
    this.bundles = [];
    this.outbox = new Outbox(this.refused);
    this.outbox.skipTo(turn, loggedCommands);
    for (const command of again) {
      try {
        this.send(command);
      } catch (error) {
        this.refused(command, messageOf(error));
      }
    }
  }
}
