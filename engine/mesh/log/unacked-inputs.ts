import { messageOf } from '../../../sim/errors.ts';
import type { DepartureReason } from '../../../sim/game.ts';
import { Outbox } from '../../lockstep/outbox.ts';
import type { SourceHost } from '../../lockstep/turn-source.ts';
import type { Turn } from '../../protocol/log.ts';
import type { PeerMessage, Request } from '../messages.ts';

/**
 * Keeps this peer's own commands and requests until every member has sealed them. It is not enough that they
 * have run here: if this peer is dropped, the others may go on without that turn, and the commands must be
 * sent again.
 */
export class UnackedInputs {
  outbox: Outbox;
  /** The bundles sent in this epoch that some member may not have received. */
  bundles: PeerMessage<'bundle'>[] = [];
  private requests: Request[] = [];
  private unacked: Uint8Array[] = [];
  /** How many commands of this seat the log holds before the first of `unacked`. */
  private firstNumber = 0;
  /** This seat's commands in turns up to this one were logged before this peer's latest admission. */
  private admittedAfter = 0;

  constructor(
    private readonly self: number,
    private readonly host: Pick<SourceHost, 'refused' | 'requestFailed'>,
  ) {
    this.outbox = new Outbox(host.refused);
  }

  send(command: Uint8Array): void {
    this.outbox.add(command);
    this.unacked.push(command);
  }

  /** A request replaces any unsent one of the same kind. */
  request(request: Request): void {
    this.requests = [...this.requests.filter(({ kind }) => kind !== request.kind), request];
  }

  /**
   * Makes the bundle for a turn, or nothing if it would be empty. A request to leave goes with the last
   * command.
   */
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
      this.unacked.shift();
      this.firstNumber++;
    }
  }

  /**
   * A new epoch's log ends at `turn` and holds `loggedCommands` of this seat's commands. The rest are sent
   * again.
   */
  rewind(turn: number, loggedCommands: number): void {
    const undone = this.bundles.filter((bundle) => bundle.turn > turn).flatMap(({ requests }) => requests);
    for (const request of [...undone, ...this.requests]) this.request(request);
    this.bundles = [];
    this.outbox.rewind(loggedCommands);
  }

  /** Like `rewind`, for a peer that was outside the last epoch and has discarded its own log. */
  readmit(turn: number, loggedCommands: number, lastPause: number): void {
    // The others may or may not have sealed what was sent. An unsent pause is void if its number has been used.
    const isVoid = (request: Request): boolean => request.kind === 'pause' && request.number <= lastPause;
    const lost = [...this.bundles.flatMap(({ requests }) => requests), ...this.requests.filter(isVoid)];
    this.requests = this.requests.filter((request) => !isVoid(request));
    const again = this.unacked.slice(Math.max(0, loggedCommands - this.firstNumber));
    this.unacked = [];
    this.firstNumber = loggedCommands;
    this.admittedAfter = turn;
    this.bundles = [];
    this.outbox = new Outbox(this.host.refused);
    this.outbox.skipTo(turn, loggedCommands);
    for (const command of again) {
      try {
        this.send(command);
      } catch (error) {
        this.host.refused(command, messageOf(error));
      }
    }
    for (const request of lost)
      if (request.kind !== 'leave')
        this.host.requestFailed(request, 'this player was dropped from the match meanwhile');
  }
}
