import { RoomClient } from '../../engine/client/room-client.ts';
import type { JoinRequest } from '../../engine/lockstep/turn-source.ts';
import type { Dial, Signalling } from '../../engine/protocol/link.ts';
import type { RosterEntry } from '../../engine/protocol/messages.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { Driver } from '../../engine/time/driver.ts';
import type { LockstepError } from '../../sim/errors.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';

/** The host's number among a meeting's peers, whatever the relay calls it. */
export const HOST = 0;
const RETRY_MS = 2000;
/** Over a whole match; each return of a restarted program counts as one. */
const MAX_GUESTS = 4096;

export interface SignallingEvents {
  /** Once. With no host there, the one who came first is it. */
  role(isHost: boolean): void;
  /** Only before `role`: after it, losing the relay costs no more than the way in for newcomers. */
  fail(error: LockstepError): void;
}

/**
 * How a hosting player and the guests find each other: a lobby on the relay that never starts. The relay
 * renumbers whoever reconnects, so each goes by a random name, and the host marks itself in its data.
 */
export class SignallingClient implements Signalling {
  self = HOST + 1;
  private readonly name = crypto.getRandomValues(new Uint32Array(4)).join();
  private readonly numbers = new Map<string, number>();
  private readonly driver: Driver;
  private client: RoomClient | undefined;
  private handler: ((from: number, bytes: Uint8Array) => void) | undefined;
  private hostName: string | undefined;
  private retryAtMs = 0;
  private hasResigned = false;
  private isClosed = false;

  constructor(
    private readonly dial: Dial,
    private readonly clock: Clock,
    private readonly request: JoinRequest,
    private readonly mayHost: boolean,
    private readonly events: SignallingEvents,
  ) {
    this.driver = new Driver(clock, () => this.tick());
    this.driver.soon();
  }

  /** The relay can be reached, and the host is not there. */
  get lacksHost(): boolean {
    const { client } = this;
    return !!client && client.phase !== 'reconnecting' && !this.find((name) => name === this.hostName);
  }

  send(to: number, bytes: Uint8Array): void {
    const member = this.find((name) => this.numbers.get(name) === to);
    if (member) this.client?.sendSide(member.id, bytes);
  }

  listen(handler: (from: number, bytes: Uint8Array) => void): void {
    this.handler = handler;
  }

  /** A host on its way out must not be taken for the host of the next match in this room. */
  resign(): void {
    this.hasResigned = true;
    this.client?.lobby.ask({ kind: 'profile', name: this.name, data: false });
  }

  close(): void {
    this.isClosed = true;
    this.client?.leave();
    this.client = undefined;
    this.driver.stop();
  }

  private find(isWanted: (name: string) => boolean): RosterEntry | undefined {
    return this.client?.members.find(({ name }) => isWanted(name));
  }

  private tick(): number {
    if (this.isClosed) return Number.POSITIVE_INFINITY;
    if (!this.client && this.clock.now() >= this.retryAtMs) this.client = this.enter();
    return this.client?.tick() ?? this.retryAtMs;
  }

  private enter(): RoomClient {
    const { name, request, clock } = this;
    const isHost = (): boolean => this.hostName === name && !this.hasResigned;
    const { token, seat, spectator } = request.hello;
    const hello: JoinRequest['hello'] = {
      ...request.hello,
      ...{ name, secret: name, lobby: true, thin: false, players: MAX_PLAYERS, settings: {} },
      ...{ vacant: undefined, seed: undefined, saved: undefined },
      claim: 'new',
      // A token may name a seat or a spectator, and the relay holds its bearer to that.
      seat: token === undefined ? undefined : seat,
      spectator: token !== undefined && spectator,
      get data() {
        return isHost();
      },
    };
    const ignore = (): void => {};
    return new RoomClient(
      this.dial,
      { hello, payload: { options: new Uint8Array() }, accept: ignore },
      {
        ...{ start: ignore, gap: ignore, verdict: ignore, refused: ignore },
        wake: this.driver.wake,
        roster: () => this.findHost(),
        side: (from, bytes) => this.receive(from, bytes),
        fail: (error) => {
          this.client = undefined;
          this.retryAtMs = clock.now() + RETRY_MS;
          if (this.hostName === undefined) this.events.fail(error);
        },
      },
      () => clock.now(),
    );
  }

  private findHost(): void {
    const { client, name } = this;
    if (!client || client.members.length === 0 || this.hostName !== undefined) return;
    const host = client.members.find(({ data }) => data === true);
    if (host) {
      this.hostName = host.name;
      this.numbers.set(host.name, HOST);
      this.events.role(false);
    } else if (client.lobby.owner === client.self) {
      this.hostName = name;
      this.self = HOST;
      if (this.mayHost) client.lobby.ask({ kind: 'profile', name, data: true });
      this.events.role(true);
    }
  }

  private receive(from: number, bytes: Uint8Array): void {
    const name = this.client?.members.find(({ id }) => id === from)?.name;
    if (name === undefined) return;
    if (this.self === HOST && !this.numbers.has(name) && this.numbers.size < MAX_GUESTS)
      this.numbers.set(name, this.numbers.size + 1);
    const number = this.numbers.get(name);
    if (number !== undefined) this.handler?.(number, bytes);
  }
}
