import type { Member } from '../member.ts';
import type { RoomPorts } from '../ports.ts';
import { PlayerSnapshots, type PlayerSnapshotsParts } from './player-snapshots.ts';
import { RefereeSnapshots } from './referee-snapshots.ts';

/** Fills a room's snapshot cache: from its players, or from its referee. */
export interface SnapshotKeeper {
  /** A new program has taken this member's place. */
  replaced?(member: Member): void;
  /** A side message that was addressed to the keeper. */
  receive?(from: Member, bytes: Uint8Array): void;
  /** Called after each input. Returns when to call again. */
  tick(): number;
  close?(): void;
}

/** A referee serves its peers itself, so its snapshots are only for a store. */
export function keeperFor(
  { referee, storeSnapshot }: RoomPorts,
  parts: PlayerSnapshotsParts,
): SnapshotKeeper | undefined {
  if (!referee) return new PlayerSnapshots(parts);
  return (
    storeSnapshot && new RefereeSnapshots(referee, parts.cache, parts.tail, parts.turnMs, parts.maxBytes)
  );
}
