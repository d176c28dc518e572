import type { ListedRoom } from '../protocol/listing.ts';
import type { Hello } from '../protocol/messages.ts';
import { type RoomConfig, seatCount } from './room-config.ts';
import type { Roster } from './roster.ts';
import type { Session } from './session/session.ts';

/** Takes a room's entry whenever it may have changed, and `undefined` when the room leaves the list. */
export type PublishListing = (entry: Omit<ListedRoom, 'room'> | undefined) => void;

/** Keeps a room's entry in the room list up to date. */
export class RoomListing {
  /** The owner's data. It is `undefined` in a room that is not listed. */
  data: unknown;
  /** The room was lost with its relay, and whichever member came back first has founded it again. */
  private isRefounded: boolean | undefined;
  /** `roster.changes` when the entry was last published. */
  private publishedChanges: number | undefined;

  constructor(
    private readonly config: RoomConfig,
    private readonly roster: Roster,
    private readonly publish: PublishListing | undefined,
  ) {}

  /**
   * Call it for each hello before the start. Only the creator's `listing` counts. In a refounded room the original
   * creator may not be the first one back, so the first returning member that has a `listing` gives it.
   */
  connected({ listing, claim }: Hello): void {
    const isAgain = claim === 'again';
    const counts = this.isRefounded === undefined || (this.isRefounded && isAgain);
    this.isRefounded ??= isAgain;
    if (counts && this.data === undefined) this.data = listing;
  }

  /** Returns why the change is refused, if it is. */
  change(data: unknown): string | undefined {
    if (this.data === undefined) return 'the room was not opened with listed: true';
    this.data = data;
    this.publishedChanges = undefined;
    return undefined;
  }

  update(session: Session | undefined): void {
    const { config, roster, data } = this;
    if (data === undefined) return;
    if (session?.hasEnded) this.withdraw();
    else if (this.publishedChanges !== roster.changes) {
      this.publishedChanges = roster.changes;
      const { game, version, lobby } = config;
      const seats = session?.seatCount ?? seatCount(config);
      const freeSeats = seats - roster.members.filter((member) => member.isPlayer).length;
      this.publish?.({ game, version, seats, freeSeats, started: session !== undefined, lobby, data });
    }
  }

  withdraw(): void {
    if (this.publishedChanges !== undefined) this.publish?.(undefined);
    this.publishedChanges = undefined;
  }
}
