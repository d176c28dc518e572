import { seatsUpTo } from '../../sim/spec.ts';
import type { Member } from './member.ts';
import type { RoomConfig } from './room-config.ts';
import type { Roster } from './roster.ts';

/** How long a paired player has to reach the room, and may then be silent before the start. */
export const SHOW_UP_MS = 5000;

/**
 * Watches a quick match's room until its first turn is sealed. Its players are strangers, who would sooner queue
 * again than wait for one who has gone. So the room closes instead of waiting, or of starting without that one.
 */
export class Attendance {
  private readonly expected: number[];
  private hasLostPlayer = false;

  constructor(
    private readonly config: RoomConfig,
    private readonly roster: Roster,
    private readonly openedAtMs: number,
  ) {
    this.expected = seatsUpTo(config.players).filter((seat) => !config.vacant.includes(seat));
  }

  /** The member has left, been dropped, or lost its link. */
  lost({ id }: Member): void {
    this.hasLostPlayer ||= this.expected.includes(id);
  }

  /** After the start, a silent player may be busy in `prepare` or `init`, and is left to the match's timeout. */
  isSomeoneMissing(hasStarted: boolean, nowMs: number): boolean {
    const openMs = nowMs - this.openedAtMs;
    if (!hasStarted && openMs > SHOW_UP_MS + this.config.settings.timeoutMs) return true;
    const isMissing = (seat: number): boolean => {
      const member = this.roster.get(seat);
      if (!member?.link) return openMs > SHOW_UP_MS;
      return !hasStarted && nowMs - member.heardAtMs > SHOW_UP_MS;
    };
    return this.hasLostPlayer || this.expected.some(isMissing);
  }
}
