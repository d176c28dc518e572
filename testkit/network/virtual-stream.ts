import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import type { Stream, VirtualMachine } from './virtual-machine.ts';

/** TCP's shortest wait, on Linux, before it sends a lost packet again. Each further loss doubles it. */
const MIN_RETRANSMIT_MS = 200;
const MAX_RETRANSMIT_MS = 60_000;

/** One end of a connection, and the way from it to the other. */
class End implements Link {
  isOpen = true;
  events: LinkEvents | undefined;
  other!: End;
  private lastAtMs = 0;

  constructor(
    private readonly machine: VirtualMachine,
    private readonly path: ReturnType<VirtualMachine['path']>,
    private readonly connection: Connection,
  ) {}

  send(bytes: Uint8Array): void {
    if (this.isOpen) this.carry(() => this.other.events?.message(bytes));
  }

  close(): void {
    if (this.isOpen) this.carry(() => this.other.hangUp('the other end closed'));
    this.isOpen = false;
    if (!this.other.isOpen) this.connection.blackhole();
  }

  hangUp(reason: string): void {
    this.isOpen = false;
    this.connection.blackhole();
    this.events?.close(reason);
  }

  /** A lost packet is sent again, and delays all that is behind it. */
  carry(deliver: () => void): void {
    const { path, machine, connection, other } = this;
    let sentAtMs = machine.trueMs;
    let transitMs = path.transitMs(sentAtMs);
    for (let waitMs = MIN_RETRANSMIT_MS + path.rttMs; transitMs === undefined; waitMs *= 2) {
      if (waitMs > MAX_RETRANSMIT_MS) connection.blackhole();
      if (!connection.isCarrying) return;
      sentAtMs += waitMs;
      transitMs = path.transitMs(sentAtMs);
    }
    this.lastAtMs = Math.max(this.lastAtMs, sentAtMs + transitMs);
    machine.world.at(this.lastAtMs, () => connection.isCarrying && other.whenFree(deliver));
  }

  whenFree(job: () => void): void {
    this.machine.whenFree(() => this.isOpen && job());
  }
}

class Connection implements Stream {
  isCarrying = true;
  readonly near: End;
  readonly far: End;

  constructor(
    private readonly client: VirtualMachine,
    private readonly server: VirtualMachine,
  ) {
    this.near = new End(client, client.path(), this);
    this.far = new End(server, client.path(), this);
    this.near.other = this.far;
    this.far.other = this.near;
    for (const machine of [client, server]) machine.streams.add(this);
  }

  reset(): void {
    this.blackhole();
    for (const end of [this.near, this.far])
      this.client.world.after(1, () => end.whenFree(() => end.hangUp('the connection was reset')));
  }

  blackhole(): void {
    this.isCarrying = false;
    for (const machine of [this.client, this.server]) machine.streams.delete(this);
  }
}

/** What listens for streams. */
export interface VirtualServer {
  readonly machine: VirtualMachine;
  accept(link: Link): LinkEvents;
}

/** Streams, as TCP gives them, over the client's link. The server is looked up for each, since it may restart. */
export function dialStream(client: VirtualMachine, find: () => VirtualServer): Dial {
  return (events) => {
    const server = find();
    const connection = new Connection(client, server.machine);
    const { near, far } = connection;
    near.events = events;
    if (!server.machine.isAlive || client.trueMs < client.offlineUntilMs) connection.reset();
    near.carry(() => {
      far.events = server.accept(far);
      far.carry(() => events.open());
    });
    return near;
  };
}
