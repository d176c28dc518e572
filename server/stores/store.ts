// A store keeps three things for a room: its log, as the bytes of a replay file; its metadata (the settings and
// the hashes of the seats' secrets), which must stay out of a replay; and its latest snapshot, which in the log
// would only pile up. After the match it keeps how that ended, for those who return too late.
import { createHash } from 'node:crypto';
import type { RoomList } from '../../engine/matchmaking/service/room-list.ts';
import { encodeRoomName } from '../../engine/protocol/room-name.ts';
import { PastMatches } from '../../engine/room/ending/past-matches.ts';
import type { Context } from '../context.ts';
import type { Outbox, ReportSlot } from './outbox.ts';

/** The relay that holds a room's lease. */
export interface Owner {
  readonly url: string;
  /** Another relay sends this with a piped connection, to prove that it uses the same store. */
  readonly key: string;
}

/** The right to run one room. A caller waits for each call before it makes the next. */
export interface Lease {
  /** It may be used only if the store's outbox is open. The memory store has none. */
  readonly report?: ReportSlot;
  /** It was not renewed in time, so another relay may hold it now. Only a shared store has this. */
  readonly mayHaveExpired?: boolean;
  /**
   * Puts `bytes` at `offset`, which is the end of the log. Repeating a write is harmless, so a caller that got
   * no answer may try again. The memory store keeps nothing, and lacks this method.
   */
  write?(offset: number, bytes: Uint8Array, meta: Uint8Array | undefined): Promise<void>;
  /** Replaces the room's snapshot. Unlike other calls, it may overlap a `write`. */
  writeSnapshot?(snapshot: Uint8Array): Promise<void>;
  /** Gives up the lease, and leaves the room in the store for the next relay. */
  release(): Promise<void>;
  /** What the last `finish` of this name that had a `pastMatch` was given, unless that has expired. */
  readonly pastMatch?: Uint8Array;
  /** Frees the name for a new room, and returns where the replay is, if there is one. */
  finish(pastMatch?: Uint8Array): Promise<string | undefined>;
}

/** What a store holds of a room that has started. */
export interface RoomRecord {
  readonly log: Uint8Array;
  readonly meta: Uint8Array;
  readonly snapshot?: Uint8Array;
}

/** The lease, with the room's record if it has one, or else the relay that holds the lease. */
export type LeaseResult = { readonly lease: Lease; readonly record?: RoomRecord } | { readonly owner: Owner };

/** The room lists of the relays that share a store. */
export interface SharedRoomList {
  /** Those of the other relays, as they were a moment ago. Throws a refusal if the store does not answer. */
  others(): Promise<RoomList[]>;
  /** Takes this relay's rooms out of the others' view. */
  close(): Promise<void>;
}

export interface Store {
  readonly isUp: boolean;
  /** `onLost` is called if another relay takes the room. No write succeeds from then on. */
  acquire(room: string, onLost: () => void): Promise<LeaseResult>;
  /** Starts to show a relay's list to the others. A store that serves one relay lacks this method. */
  shareRoomList?(own: RoomList): SharedRoomList;
  /** Those that run rooms. A store that serves one relay lacks this method. */
  otherRelays?(): Promise<Owner[]>;
  /** The memory store lacks this method. */
  openOutbox?(): Promise<Outbox>;
  close(): Promise<void>;
}

export const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');

/** The id of a match's report, from whatever the store tells that match by. */
export const reportIdOf = (unique: string): string => sha256(unique).slice(0, 32);

/** What a store calls a room. It is safe in a path and in a key, whatever the name. */
export const roomKey = (room: string): string => sha256(encodeRoomName(room));

/** Writes nothing: rooms live only in the relay's memory, and no turn waits for a write. */
export function memoryStore({ clock, limits }: Context): Store {
  const pastMatches = new PastMatches(clock, limits.storedRoomMs);
  const leaseOf = (room: string): Lease => ({
    pastMatch: pastMatches.get(room),
    release: async () => {},
    async finish(pastMatch) {
      if (pastMatch) pastMatches.set(room, pastMatch);
      return undefined;
    },
  });
  return { isUp: true, acquire: async (room) => ({ lease: leaseOf(room) }), close: async () => {} };
}
