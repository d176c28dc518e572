import { LockstepError } from '../../sim/errors.ts';
import type { Link, LinkEvents } from '../protocol/link.ts';
import { type Hello, readHello } from '../protocol/messages.ts';
import type { Clock } from '../time/clock.ts';
import { PastMatches } from './ending/past-matches.ts';
import { HostedRoom } from './hosted-room.ts';
import { refuseWith } from './member.ts';
import type { RoomPorts } from './ports.ts';
import { Room } from './room.ts';

/** Rooms by name, in memory, for hosts that need no admission or store: a page, a player, a test. */
export class RoomRegistry {
  readonly rooms = new Map<string, HostedRoom>();
  private readonly pastMatches: PastMatches;

  constructor(
    private readonly clock: Clock,
    /** Called for each new room. It may refuse by throwing a `LockstepError`. */
    private readonly portsFor: (hello: Hello) => RoomPorts = () => ({}),
    private readonly onClosed?: (name: string, room: Room) => void,
  ) {
    this.pastMatches = new PastMatches(clock);
  }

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

  private create(hello: Hello): HostedRoom {
    const { rooms, clock, pastMatches } = this;
    const name = hello.room;
    const room = Room.create(
      hello,
      { ...this.portsFor(hello), pastMatch: pastMatches.get(name) },
      clock.now(),
    );
    const hosted = new HostedRoom(room, clock, () => {
      const { pastMatch } = room;
      rooms.delete(name);
      if (pastMatch) pastMatches.set(name, pastMatch);
      this.onClosed?.(name, room);
    });
    rooms.set(name, hosted);
    return hosted;
  }

  private greet(link: Link, frame: Uint8Array): LinkEvents | undefined {
    const { rooms } = this;
    try {
      const hello = readHello(frame);
      const earlier = rooms.get(hello.room);
      if (earlier?.isDispensable && earlier.room.isForNewRoom(hello)) earlier.vacate();
      return (rooms.get(hello.room) ?? this.create(hello)).attach(link, hello);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      refuseWith(link, error);
      return undefined;
    }
  }
}
