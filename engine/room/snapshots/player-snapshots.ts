import { snapshotTransfers } from '../../playback/snapshot-transfers.ts';
import { KEEPER } from '../../protocol/messages.ts';
import { SideChannel } from '../../protocol/side-channel.ts';
import type { PayloadSource, Transfers } from '../../protocol/transfers.ts';
import type { Member } from '../member.ts';
import type { FirstCursor } from '../session/first-cursor.ts';
import type { CachedSnapshot } from './snapshot-cache.ts';
import { type FetcherParts, SnapshotFetcher } from './snapshot-fetcher.ts';
import type { SnapshotKeeper } from './snapshot-keeper.ts';

/** Starting over sends a member minutes of the log again, so it may do that only this often. */
const START_OVER_MS = 3000;

export interface PlayerSnapshotsParts extends FetcherParts {
  readonly firstCursor: FirstCursor;
  send(from: number, to: number, side: Uint8Array): void;
  /** How many turns this member is kept behind. */
  lagOf(member: Member): number;
  /** Sends the member a new `start`, from where it needs no donor. */
  startOver(member: Member): void;
}

/**
 * The keeper of a room with no referee. Peers ask it for a snapshot before they ask each other, so that a player
 * uploads one for a whole crowd, and so that a match goes on when no player holds the state any more.
 */
export class PlayerSnapshots implements SnapshotKeeper {
  private readonly channel: SideChannel;
  private readonly transfers: Transfers;
  private readonly fetcher: SnapshotFetcher;
  private readonly startedOverAtMs = new WeakMap<Member, number>();
  /** By peer id, what each is being sent. */
  private readonly readers = new Map<number, CachedSnapshot>();

  constructor(private readonly parts: PlayerSnapshotsParts) {
    this.channel = new SideChannel((to, bytes) => parts.send(KEEPER, to, bytes));
    this.transfers = snapshotTransfers(this.channel, {
      now: parts.now,
      backlog: (to) => parts.roster.get(to)?.link?.backlog,
      serve: (to, topic, turn) => {
        const member = parts.roster.get(to);
        return member && topic === 'snapshot' ? this.serve(member, turn) : () => undefined;
      },
    });
    this.fetcher = new SnapshotFetcher(parts, this.transfers);
  }

  replaced(member: Member): void {
    this.transfers.forget((peer) => peer === member.id);
    this.fetcher.forgive(member);
  }

  receive(from: Member, bytes: Uint8Array): void {
    this.channel.receive(from.id, bytes);
  }

  tick(): number {
    const { readers, transfers } = this;
    const { cache } = this.parts;
    this.fetcher.tick();
    // An upload holds on to its bytes, and once the cache has let go of them no budget counts them.
    for (const [reader, snapshot] of readers)
      if (!cache.holds(snapshot) && readers.delete(reader)) transfers.stopServing(reader, 'snapshot');
    const deadlineMs = transfers.tick();
    if (deadlineMs === Number.POSITIVE_INFINITY) cache.dropPrevious();
    return deadlineMs;
  }

  close(): void {
    this.fetcher.cancel();
  }

  private serve(member: Member, minTurn: number): PayloadSource {
    const { cache, tail } = this.parts;
    let chosen: CachedSnapshot | undefined;
    let startedOverOn: Member['link'];
    this.readers.delete(member.id);
    return () => {
      // The member's next `start` says anew what it needs. One that was sent on an earlier link may be lost.
      if (!member.cursor || member.link === startedOverOn) return 'later';
      if (cache.newest && cache.newest.turn >= minTurn) chosen ??= cache.newest;
      if (chosen) {
        if (!cache.holds(chosen)) return undefined;
        if (tail.committedTurn < chosen.turn + this.parts.lagOf(member)) return 'later';
        this.readers.set(member.id, chosen);
        return chosen.bytes;
      }
      if (member.ready || minTurn > tail.lastTurn) return undefined;
      if (this.fetcher.request(minTurn)) return 'later';
      // The state is too large for the room, or its holders cannot be asked by it. The member asks them itself.
      if (this.fetcher.donors.length > 0) return undefined;
      if ((this.parts.firstCursor.withoutDonor(member)?.turn ?? minTurn) >= minTurn) return undefined;
      const nowMs = this.parts.now();
      if (nowMs - (this.startedOverAtMs.get(member) ?? Number.NEGATIVE_INFINITY) < START_OVER_MS)
        return 'later';
      startedOverOn = member.link;
      this.startedOverAtMs.set(member, nowMs);
      this.parts.startOver(member);
      return 'later';
    };
  }
}
