import { DEFAULT_MAX_WAITING } from '../engine/matchmaking/service/matchmaker.ts';
import { MAX_FRAME_BYTES, MAX_SNAPSHOT_BYTES, MAX_SPECTATORS } from '../engine/protocol/messages.ts';
import { DEFAULT_ROOM_LIMITS } from '../engine/room/ports.ts';
import { LockstepError, wholeNumber } from '../sim/errors.ts';
import { withNearestName } from '../sim/misuse/nearest-name.ts';

/** What a relay allows. The defaults are far above real play. */
export interface RelayLimits {
  /** Open rooms. Default 10,000. */
  readonly rooms: number;
  /** Open rooms that one address created. Default 64. */
  readonly roomsPerAddress: number;
  /** Open connections. Default 20,000. */
  readonly connections: number;
  /** Open connections from one address. Default 256. */
  readonly connectionsPerAddress: number;
  /** Players who wait for a quick match. Default 10,000. */
  readonly waiting?: number;
  /** Those of them who come from one address. Default 64. */
  readonly waitingPerAddress?: number;
  /** Time for a new connection to say hello. Default 5,000. */
  readonly helloMs: number;
  /** The size of one message. Default 65,536, which is also the most. */
  readonly frameBytes: number;
  /** Messages read from one connection; a faster sender is slowed. Default 2,000. */
  readonly messagesPerSecond: number;
  /** Bytes read from one connection; a faster sender is slowed. Default 8 MiB. */
  readonly bytesPerSecond: number;
  /** Bytes that a client may leave unread before its connection is cut. Default 12 MiB. */
  readonly backlogBytes: number;
  /** Commands sealed for one player; the rest wait for later turns. Default 256. */
  readonly commandsPerSecond: number;
  /** Command bytes sealed for one player; the rest wait for later turns. Default 64 KiB. */
  readonly commandBytesPerSecond: number;
  /** Spectators in one room. Default 64, at most 2,000. Above 128, most are counted and not listed. */
  readonly spectators: number;
  /** A room's options and saved game. Default 32 MiB. */
  readonly setupBytes: number;
  /** The setups and snapshots of all rooms together. Default 1 GiB. */
  readonly payloadBytes?: number;
  /** One room's stored log. Default 256 MiB. */
  readonly logBytes: number;
  /** The memory in which a room keeps the whole log of a game with `snapshots: false`. Default 16 MiB. */
  readonly wholeLogBytes?: number;
  /** The largest snapshot that a room keeps, so that its match outlives its players' programs. Default 8 MiB. */
  readonly snapshotBytes?: number;
  /** How long a store keeps a room that no relay runs. Default 600,000. */
  readonly storedRoomMs: number;
}

const MIB = 1024 * 1024;
const ANY = 2 ** 31 - 1;
const room = DEFAULT_ROOM_LIMITS;

/** Each limit's default, least and greatest value, and what it counts. */
export const LIMITS: Record<keyof RelayLimits, readonly [number, number, number, string]> = {
  rooms: [10_000, 1, ANY, 'open rooms'],
  roomsPerAddress: [64, 1, ANY, 'open rooms that one address created'],
  connections: [20_000, 1, ANY, 'open connections'],
  connectionsPerAddress: [256, 1, ANY, 'open connections from one address'],
  waiting: [DEFAULT_MAX_WAITING, 0, ANY, 'players who wait for a quick match'],
  waitingPerAddress: [64, 1, ANY, 'waiting players from one address'],
  helloMs: [5000, 10, 60_000, 'time for a new connection to say hello'],
  frameBytes: [MAX_FRAME_BYTES, 1024, MAX_FRAME_BYTES, 'one message'],
  messagesPerSecond: [2000, 10, ANY, 'messages read from one connection'],
  bytesPerSecond: [8 * MIB, 1024, ANY, 'bytes read from one connection'],
  backlogBytes: [12 * MIB, 1024, ANY, 'bytes waiting for one reader'],
  commandsPerSecond: [room.commandsPerSecond, 1, ANY, 'commands sealed for one player'],
  commandBytesPerSecond: [room.commandBytesPerSecond, 1, ANY, 'command bytes sealed for one player'],
  spectators: [room.spectators, 0, MAX_SPECTATORS, 'spectators in one room'],
  setupBytes: [room.setupBytes, 16, 96 * MIB, "a room's options and saved game"],
  payloadBytes: [1024 * MIB, 0, 2 ** 40, 'the setups and snapshots of all rooms together'],
  logBytes: [256 * MIB, 1024, 1024 * MIB, "one room's stored log"],
  wholeLogBytes: [
    room.wholeLogBytes,
    0,
    1024 * MIB,
    "one room's log in memory, for a game without snapshots",
  ],
  snapshotBytes: [room.snapshotBytes, 0, MAX_SNAPSHOT_BYTES, 'the snapshot that a room keeps'],
  storedRoomMs: [600_000, 1000, ANY, 'how long a store keeps a room that no relay runs'],
};

/**
 * Fills in the defaults. With `sharesAddress` all clients come from one address, as on loopback, so the
 * limits by address apply only if the operator set them.
 */
export function limitsFrom(given: Partial<RelayLimits>, sharesAddress: boolean): Required<RelayLimits> {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(LIMITS, name));
  if (unknown)
    throw new LockstepError(
      'bad-argument',
      `there is no limit ${withNearestName(unknown, Object.keys(LIMITS))}`,
    );
  const limits = { ...given };
  for (const name of Object.keys(LIMITS) as (keyof RelayLimits)[]) {
    const [usual, min, max] = LIMITS[name];
    const fallback = sharesAddress && name.endsWith('PerAddress') ? max : usual;
    limits[name] = wholeNumber(`limits.${name}`, given[name] ?? fallback, min, max);
  }
  return limits as Required<RelayLimits>;
}

/** Counts what each address holds, and forgets an address that holds nothing. */
export class AddressCounts {
  private readonly counts = new Map<string, number>();

  of(address: string): number {
    return this.counts.get(address) ?? 0;
  }

  add(address: string, change: 1 | -1): void {
    const count = this.of(address) + change;
    if (count > 0) this.counts.set(address, count);
    else this.counts.delete(address);
  }
}
