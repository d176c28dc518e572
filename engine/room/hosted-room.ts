import type { Link, LinkEvents } from '../protocol/link.ts';
import type { Hello } from '../protocol/messages.ts';
import { Alarm, type Clock } from '../time/clock.ts';
import type { Room } from './room.ts';

/** Ties a room to a clock and to links. */
export class HostedRoom {
  private readonly alarm: Alarm;
  private isOver = false;

  constructor(
    readonly room: Room,
    private readonly clock: Clock,
    private readonly onClosed: () => void,
  ) {
    this.alarm = new Alarm(clock, () => {
      room.tick(clock.now());
      this.settle();
    });
    this.alarm.set(room.deadlineMs);
  }

  /** Returns where the link's later events go. `expel` is for a host that cuts the link for a fault. */
  attach(link: Link, hello: Hello): LinkEvents & { expel(): void } {
    const { room, clock } = this;
    room.admit(link, hello, clock.now());
    this.settle();
    const disconnect = (misbehaved: boolean): void => {
      room.disconnect(link, clock.now(), misbehaved);
      this.settle();
    };
    return {
      message: (bytes) => {
        room.receive(link, bytes, clock.now());
        this.settle();
      },
      close: () => disconnect(false),
      expel: () => disconnect(true),
    };
  }

  committed(): void {
    this.room.committed(this.clock.now());
    this.settle();
  }

  close(code: string, message?: string): void {
    this.room.close(code, message);
    this.settle();
  }

  private settle(): void {
    if (!this.room.closed) this.alarm.set(this.room.deadlineMs);
    else if (!this.isOver) {
      this.isOver = true;
      this.alarm.clear();
      this.onClosed();
    }
  }
}
