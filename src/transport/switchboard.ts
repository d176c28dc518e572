import type { Clock } from '../engine/clock.ts';
import type { Link, LinkEvents } from '../engine/link.ts';
import { refuse } from '../engine/room/member.ts';
import type { RoomPorts } from '../engine/room/ports.ts';
import { Room } from '../engine/room/room.ts';
import { type Hello, readHello } from '../engine/wire.ts';
import { LockstepError } from '../sim/errors.ts';
import { HostedRoom } from './hosted-room.ts';

/** Rooms by name, in memory, for hosts that need no admission or store: a page, a player, a test. */
export class Switchboard {
  readonly rooms = new Map<string, HostedRoom>();

  constructor(
    private readonly clock: Clock,
    /** Called for each new room. It may refuse by throwing a `LockstepError`. */
    private readonly portsFor: (hello: Hello) => RoomPorts = () => ({}),
  ) {}

  /** Takes a new link, and returns where its events go. */
  accept(link: Link): LinkEvents {
    let attached: LinkEvents | undefined;
    return {
      message: (bytes) => {
        if (attached) attached.message(bytes);
        else attached = this.greet(link, bytes) ?? { message() {}, close() {} };
      },
      close: (reason) => attached?.close(reason),
    };
  }

  close(code: string, message?: string): void {
    for (const room of this.rooms.values()) room.close(code, message);
  }

  private greet(link: Link, frame: Uint8Array): LinkEvents | undefined {
    const { rooms, clock } = this;
    try {
      const hello = readHello(frame);
      const name = hello.room;
      const room =
        rooms.get(name) ??
        new HostedRoom(Room.create(hello, this.portsFor(hello), clock.now()), clock, () =>
          rooms.delete(name),
        );
      rooms.set(name, room);
      return room.attach(link, hello);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      refuse(link, error.code, error.message);
      return undefined;
    }
  }
}
