// What a host may plug into a room's pipeline: admit → filter → seal → commit → publish.

import type { Steps } from '../../sim/world.ts';
import { type CommandFilter, type CommandRates, DEFAULT_COMMAND_RATES } from '../lockstep/scheduler.ts';
import type { MatchStart } from '../lockstep/turn-source.ts';
import type { Seating, SetupRecord, Turn } from '../protocol/log.ts';
import type { RosterEntry, SetupPayload, Verdict } from '../protocol/messages.ts';
import type { EncodedResult } from '../protocol/result.ts';
import type { Member } from './member.ts';
import type { MemoryBudget } from './memory-budget.ts';
import type { RoomConfig } from './room-config.ts';
import type { PublishListing } from './room-listing.ts';

export interface RoomLimits extends CommandRates {
  readonly spectators: number;
  /** The options, and the snapshot of a saved game. */
  readonly setupBytes: number;
  /** The memory for the whole log of a game without snapshots. Past it, joiners get the log from a peer. */
  readonly wholeLogBytes: number;
  /** The largest snapshot that a room keeps. Past it, peers get the state only from each other. */
  readonly snapshotBytes: number;
}

export const DEFAULT_ROOM_LIMITS: RoomLimits = {
  ...DEFAULT_COMMAND_RATES,
  spectators: 64,
  setupBytes: 32 * 1024 * 1024,
  wholeLogBytes: 16 * 1024 * 1024,
  snapshotBytes: 8 * 1024 * 1024,
};

/** What must be stored before any peer hears of it. Store `matchStart`, then `meta`, then the rest. */
export interface Commit {
  /** In a room's first commit only. */
  readonly matchStart?: MatchStart;
  /**
   * Settings and hashes of seat secrets, when they changed. It replaces the last, and stays out of replays.
   */
  readonly meta?: Uint8Array;
  /** Encoded turns, the first of which follows `turnsAfter`. */
  readonly turnsAfter: number;
  readonly turns: readonly Uint8Array[];
  readonly checksumsAfter: number;
  readonly checksums: readonly number[];
  /** The last of these turns ends the log. */
  readonly ends: boolean;
}

/** All of a room's commits, read back. */
export interface StoredRoom {
  readonly matchStart: Omit<MatchStart, 'settings'>;
  readonly meta: Uint8Array;
  readonly turns: readonly Uint8Array[];
  readonly checksums: readonly number[];
  /** The last that `storeSnapshot` got as far as the store. The room checks it against the log. */
  readonly snapshot?: Uint8Array;
}

/** A referee's way to the peers. */
export interface RefereePort {
  readonly thin: boolean;
  now(): number;
  members(): readonly RosterEntry[];
  send(to: number, side: Uint8Array): void;
}

/** Runs the game beside a room. If a method throws, that room closes and no other. */
export interface RoomReferee extends CommandFilter {
  /** For a room of thin clients, none of whom may know the seed, not even the creator. */
  readonly seed: number | string;
  /** Those of the referee's game. A room of thin clients has no other way to learn them. */
  readonly traits: SetupRecord['traits'];
  /** Set once the rules have ended the match. */
  readonly result: EncodedResult | undefined;
  /** Starts to prepare the game for this setup, if need be. Returns whether `open` may be called. */
  prepare(setup: SetupRecord): boolean;
  /** The snapshot is a saved game's or, in a restored room, one that `snapshot` gave. */
  open(matchStart: MatchStart, port: RefereePort): Steps;
  /** Runs a committed turn, and returns its checksum. `isOld`: an earlier owner of the room had run it. */
  run(turn: Turn, isOld?: boolean): number;
  /** That of the last turn run, if that turn's checksum can verify it. The next turn reuses its memory. */
  snapshot(): Uint8Array | undefined;
  /** Comes before `agreed` of the same turn. */
  verdict(verdict: Verdict): void;
  agreed(turn: number): void;
  /** A peer has been sent `start` on a new connection. */
  connected(peer: number): void;
  side(from: number, bytes: Uint8Array): void;
  /** Called after each input. Returns when to call again. */
  tick(): number;
  /** The room has closed. It must not throw. */
  close(): void;
}

/** What a lobby has settled by the time its match starts. */
export interface Handover {
  readonly config: RoomConfig;
  readonly seating: Seating;
  readonly payload: SetupPayload;
  readonly members: readonly Member[];
}

export interface RoomPorts {
  readonly limits?: Partial<RoomLimits>;
  /** Shared with the host's other rooms. Without it, only the room's own limits apply. */
  readonly memory?: MemoryBudget;
  /** What is kept of a seat secret. Without it, the secret itself. */
  secretHash?(secret: string): string;
  /** Answer later with `Room.committed`; no other commit is made meanwhile. Without it, nothing waits. */
  commit?(commit: Commit): void;
  /** Replaces the stored snapshot, some time later. No turn waits for it, and it may be lost. */
  storeSnapshot?(snapshot: Uint8Array): void;
  /** Whether another host may have taken the room over, and let in players whom this one does not know. */
  mayBeOutdated?(): boolean;
  /** What `Room.pastMatch` was for the last room of this name that had one. */
  readonly pastMatch?: Uint8Array;
  readonly referee?: RoomReferee;
  /** Without it, the room cannot be listed. */
  readonly list?: PublishListing;
  /** The room closes as `no-show` unless all its players are there for the first turn. */
  readonly isQuickMatch?: boolean;
  /** With this the room is only a lobby, as for a mesh: at the start it calls this, and closes. */
  handOver?(handover: Handover): void;
}
