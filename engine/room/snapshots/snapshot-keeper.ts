import type { Member } from '../member.ts';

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
