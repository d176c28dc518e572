import { LockstepError } from '../../sim/errors.ts';
import type { Link, LinkEvents } from '../protocol/link.ts';
import { type Hello, readHello } from '../protocol/messages.ts';
import type { Clock } from '../time/clock.ts';
import { HostedRoom } from './hosted-room.ts';
import { refuse } from './member.ts';
import type { RoomPorts } from './ports.ts';
import { Room } from './room.ts';

/** Rooms by name, in memory, for hosts that need no admission or store: a page, a player, a test. */
export class RoomRegistry {
  readonly rooms = new Map<string, HostedRoom>();

  constructor(
    private readonly clock: Clock,
    /** Called for each new room. It may refuse by throwing a `LockstepError`. */
    private readonly portsFor: (hello: Hello) => RoomPorts = () => ({}),
    private readonly onClosed?: (name: string, room: Room) => void,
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
      const room: HostedRoom =
        rooms.get(name) ??
        new HostedRoom(Room.create(hello, this.portsFor(hello), clock.now()), clock, () => {
          rooms.delete(name);
          this.onClosed?.(name, room.room);
        });
      rooms.set(name, room);
      return room.attach(link, hello);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      refuse(link, error.code, error.message);
      return undefined;
    }
  }
}
