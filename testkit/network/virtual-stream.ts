import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import type { Stream, VirtualMachine } from './virtual-machine.ts';
import { VirtualTcp } from './virtual-tcp.ts';

/** One end of a connection, and the way from it to the other. */
class End implements Link {
  isOpen = true;
  events: LinkEvents | undefined;
  other!: End;

  constructor(
    private readonly machine: VirtualMachine,
    readonly tcp: VirtualTcp,
    private readonly connection: Connection,
  ) {}

  get backlog(): number {
    return this.tcp.backlog;
  }

  send(bytes: Uint8Array): void {
    if (this.isOpen) this.carry(bytes.length, () => this.other.events?.message(bytes));
  }

  close(): void {
    if (this.isOpen) this.carry(0, () => this.other.hangUp('the other end closed'));
    this.isOpen = false;
    if (!this.other.isOpen) this.connection.blackhole();
  }

  unref(): boolean {
    return true;
  }

  hangUp(reason: string): void {
    this.isOpen = false;
    this.connection.blackhole();
    this.events?.close(reason);
  }

  /** Runs `deliver` on the other end once that many bytes, and all sent before them, have reached it. */
  carry(bytes: number, deliver: () => void): void {
    this.tcp.write(bytes, this.machine.trueMs, () => this.other.whenFree(deliver));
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
    const [up, down] = [client.uplink, client.downlink].map(
      (queue) => new VirtualTcp({ world: client.world, path: client.path(), queue, connection: this }),
    );
    up.peer = down;
    down.peer = up;
    this.near = new End(client, up, this);
    this.far = new End(server, down, this);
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
    near.carry(0, () => {
      far.events = server.accept(far);
      far.carry(0, () => events.open());
    });
    return near;
  };
}
