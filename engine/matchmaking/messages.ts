// The messages of the room list and of quick match. docs/protocol.md describes them byte by byte.
import { LockstepError } from '../../sim/errors.ts';
import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';
import { type ListedRoom, listingData } from '../protocol/listing.ts';
import { seat } from '../protocol/log.ts';
import { MAX_MESSAGE_LENGTH, MAX_SECRET_LENGTH, MAX_TOKEN_LENGTH } from '../protocol/messages.ts';
import { roomName } from '../protocol/room-name.ts';
import {
  flag,
  list,
  optional,
  record,
  type Shape,
  text,
  uint,
  uint32,
  union,
  unpack,
  type ValueOf,
} from '../protocol/shape.ts';

export const MATCHMAKING_VERSION = 1;
/** The kind of `list`. It is far above the kinds of a room and of signalling, so that one port can serve all. */
const FIRST_KIND = 96;
export const MAX_PAGE_ROOMS = 100;
export const MAX_WAIT_MS = 86_400_000;
/** A waiting client sends `ping` this often. */
export const PING_MS = 1000;

const name = text(MAX_NAME_LENGTH);
const token = optional(text(MAX_TOKEN_LENGTH));
const seatCount = uint(MAX_PLAYERS, 1);

export const listedRoomShape: Shape<ListedRoom> = record({
  room: roomName,
  game: name,
  version: name,
  seats: seatCount,
  freeSeats: uint(MAX_PLAYERS),
  started: flag,
  lobby: flag,
  data: listingData,
}) as Shape<ListedRoom>;

export const toMatchmaking = union(
  {
    list: {
      protocol: uint(),
      token,
      game: name,
      /** Each of these four leaves out the rooms that do not fit it. */
      version: optional(name),
      started: optional(flag),
      freeSeats: uint(MAX_PLAYERS),
      where: listingData,
      /** The last room of the page before. */
      after: optional(roomName),
      limit: uint(MAX_PAGE_ROOMS, 1),
    },
    enqueue: {
      protocol: uint(),
      token,
      game: name,
      version: name,
      players: seatCount,
      queue: roomName,
      /** A checksum of all else that a room would compare, so that nobody is paired only to be refused. */
      setup: uint32,
      /** The same on each link of one client, so that a new link replaces the old one. */
      secret: text(MAX_SECRET_LENGTH),
      /** The client keeps its own place in the queue, so a relay need store nothing of it. */
      waitedMs: uint(MAX_WAIT_MS),
      /** Present if the client will play with vacant seats. */
      short: optional(record({ afterMs: uint(MAX_WAIT_MS), minPlayers: seatCount })),
    },
    ping: {},
  },
  FIRST_KIND,
);

export const fromMatchmaking = union({
  /** The same as a room's. */
  refusal: { code: name, message: text(MAX_MESSAGE_LENGTH) },
  rooms: { rooms: list(listedRoomShape, MAX_PAGE_ROOMS) },
  /** How many are waiting together, the receiver included. */
  waiting: { count: uint() },
  /** Seats 0 to `present - 1` have been given out. The link closes after it. */
  paired: { room: roomName, seat, present: seatCount, token },
});

export type ToMatchmaking = ValueOf<typeof toMatchmaking>;
export type FromMatchmaking = ValueOf<typeof fromMatchmaking>;
export type ListQuery = Extract<ToMatchmaking, { kind: 'list' }>;
export type Enqueue = Extract<ToMatchmaking, { kind: 'enqueue' }>;
export type Pairing = Extract<FromMatchmaking, { kind: 'paired' }>;

/** Reads a connection's first message, if it is for the room list or a queue. */
export function readMatchmaking(frame: Uint8Array): ListQuery | Enqueue | undefined {
  if ((frame[0] !== FIRST_KIND && frame[0] !== FIRST_KIND + 1) || frame.length < 2) return undefined;
  if (frame[1] !== MATCHMAKING_VERSION) {
    const message = `the relay speaks matchmaking ${MATCHMAKING_VERSION}, but this program speaks matchmaking ${frame[1]}`;
    throw new LockstepError('protocol-mismatch', message);
  }
  return unpack(toMatchmaking, frame) as ListQuery | Enqueue;
}
