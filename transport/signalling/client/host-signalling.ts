import type { JoinRequest } from '../../../engine/lockstep/turn-source.ts';
import type { Dial, Signalling } from '../../../engine/protocol/link.ts';
import type { Clock } from '../../../engine/time/clock.ts';
import type { LockstepError } from '../../../sim/errors.ts';
import type { FromService } from '../messages.ts';
import { SignallingClient } from './signalling-client.ts';

/** The host's peer number. It numbers its guests from 1. */
export const HOST = 0;
/** Over a whole match. A player who restarts counts again. */
const MAX_GUESTS = 4096;

export interface HostSignallingEvents {
  /** Called once, when the service has said who the host is. */
  role(isHost: boolean): void;
  /** Only before `role`. After it, losing the service only keeps newcomers out until it is back. */
  fail(error: LockstepError): void;
}

/** Finds a room's hosting player, or becomes it, and carries signals between the host and its guests. */
export class HostSignalling implements Signalling {
  self = HOST + 1;
  /** The service can be reached, and says that the host is no longer registered. */
  isHostGone = false;
  private readonly client: SignallingClient;
  /** By peer number. A guest knows only the host, whom nobody else can register as. */
  private readonly addresses: string[] = [];
  private readonly numbers = new Map<string, number>();
  private handler: ((from: number, bytes: Uint8Array) => void) | undefined;
  private hasResigned = false;

  constructor(
    dial: Dial,
    clock: Clock,
    { room, token, spectator, seat, incarnation }: JoinRequest['hello'],
    mayHost: boolean,
    private readonly events: HostSignallingEvents,
  ) {
    // Not the seat's secret, which the host learns: with that, a host could register as its guests.
    const secret = crypto.getRandomValues(new Uint32Array(4)).join();
    const fixed = { room, token, spectator, seat, incarnation, secret, claim: 'new' } as const;
    this.client = new SignallingClient(dial, clock, {
      request: () => {
        if (this.self === HOST) return { ...fixed, role: 'host' };
        const host = this.addresses.at(HOST);
        return { ...fixed, role: host === undefined && mayHost ? 'candidate' : 'guest', host };
      },
      message: (message) => this.receive(message),
      lost: () => {
        this.isHostGone = false;
      },
      fail: (error) => events.fail(error),
    });
  }

  send(to: number, bytes: Uint8Array): void {
    const peer = this.addresses.at(to);
    if (peer !== undefined) this.client.send({ kind: 'signal', peer, bytes });
  }

  listen(handler: (from: number, bytes: Uint8Array) => void): void {
    this.handler = handler;
  }

  /** A host that is leaving calls this, so that it is not given the next match's players. */
  resign(): void {
    this.hasResigned = true;
    this.client.send({ kind: 'resign' });
  }

  close(): void {
    this.client.close();
  }

  private receive(message: FromService): void {
    const { client, addresses, numbers } = this;
    if (message.kind === 'registered' && this.hasResigned) this.resign();
    else if (message.kind === 'host') {
      this.isHostGone = message.isGone;
      if (addresses.length > 0) return;
      this.number(message.address);
      if (message.address === client.address) this.self = HOST;
      client.isPersistent = true;
      this.events.role(this.self === HOST);
    } else if (message.kind === 'signal') {
      if (this.self === HOST && !numbers.has(message.peer) && addresses.length <= MAX_GUESTS)
        this.number(message.peer);
      const from = numbers.get(message.peer);
      if (from !== undefined) this.handler?.(from, message.bytes);
    }
  }

  private number(address: string): void {
    this.numbers.set(address, this.addresses.push(address) - 1);
  }
}
