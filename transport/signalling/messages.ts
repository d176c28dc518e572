// The messages between a peer and the signalling service. docs/protocol.md describes them byte by byte.
import { json, MAX_PLAYER_DATA_BYTES, seat, seatingFields } from '../../engine/protocol/log.ts';
import {
  MAX_FRAME_BYTES,
  MAX_MESH_PLAYERS,
  MAX_MESSAGE_LENGTH,
  MAX_SECRET_LENGTH,
  MAX_SIDE_BYTES,
  MAX_TOKEN_LENGTH,
} from '../../engine/protocol/messages.ts';
import { roomName } from '../../engine/protocol/room-name.ts';
import {
  bytes,
  flag,
  list,
  oneOf,
  optional,
  record,
  text,
  uint,
  uint32,
  union,
  unpack,
  type ValueOf,
} from '../../engine/protocol/shape.ts';
import { addedConfigSettings, roomConfigShape } from '../../engine/room/room-config.ts';
import { LockstepError } from '../../sim/errors.ts';
import { MAX_NAME_LENGTH } from '../../sim/game.ts';

export const SIGNALLING_VERSION = 1;
/** The kind of `register`. It is far above a room's kinds, so that one port can serve both as both grow. */
const FIRST_KIND = 64;
export const ADDRESS_LENGTH = 22;

const name = text(MAX_NAME_LENGTH);
/** What peers call each other: a hash of a peer's secret. Only that peer can register under it. */
const address = text(ADDRESS_LENGTH);
/** To the service, `peer` is the receiver. From it, `peer` is the sender. */
const signal = { peer: address, bytes: bytes(MAX_SIDE_BYTES) };
/** A message of the room protocol, to or from a mesh's lobby. */
const lobby = { bytes: bytes(MAX_FRAME_BYTES * 4) };

/** What a mesh started from. It never changes, so its bytes also tell one match from another. */
export const meshRecordShape = record({
  config: roomConfigShape,
  /** Absent for a saved game, whose seating is in `config`. */
  seating: optional(record(seatingFields)),
  payloadChecksum: uint32,
  /** The players that the first turn waits for. */
  founders: list(record({ seat, address, incarnation: uint32 }), MAX_MESH_PLAYERS),
  addedSettings: addedConfigSettings,
});
export type MeshRecord = ValueOf<typeof meshRecordShape>;

const seatHolder = record({
  seat: uint(MAX_MESH_PLAYERS - 1),
  address,
  name,
  data: json(MAX_PLAYER_DATA_BYTES),
  engine: name,
  isRegistered: flag,
});
export type SeatHolder = ValueOf<typeof seatHolder>;
const holders = list(seatHolder, MAX_MESH_PLAYERS);
const packedRecord = bytes(MAX_FRAME_BYTES);

export const toService = union(
  {
    register: {
      version: uint(),
      room: roomName,
      token: optional(text(MAX_TOKEN_LENGTH)),
      /** These two are compared with the token, as a hello's are. */
      spectator: flag,
      seat: optional(seat),
      secret: text(MAX_SECRET_LENGTH),
      incarnation: uint32,
      /** As in a hello. */
      claim: oneOf(['new', 'return', 'again']),
      /** A `candidate` becomes the host if there is none, and otherwise a guest. */
      role: oneOf(['mesh', 'guest', 'candidate', 'host']),
      /** A guest that registers again names the host that it has. */
      host: optional(address),
    },
    signal,
    ping: {},
    unregister: {},
    /** From a host: "send me no more newcomers". */
    resign: {},
    lobby,
    /** From a mesh peer that registers again: all that a restarted service must know of the match. */
    restore: { record: packedRecord, holders },
  },
  FIRST_KIND,
);

export const fromService = union({
  /** The same as a room's. */
  refusal: { code: name, message: text(MAX_MESSAGE_LENGTH) },
  registered: { address },
  signal,
  pong: {},
  /** Who this peer's host is, which may be the peer itself. */
  host: { address, isGone: flag },
  lobby,
  /** The mesh has started, and this peer holds one of its seats. */
  mesh: { record: packedRecord, holders },
  seats: { holders },
});

export type ToService = ValueOf<typeof toService>;
export type FromService = ValueOf<typeof fromService>;
export type Register = Extract<ToService, { kind: 'register' }>;

/** Reads a connection's first message, if it is for the signalling service and not for a room. */
export function readRegister(frame: Uint8Array): Register | undefined {
  if (frame[0] !== FIRST_KIND || frame.length < 2) return undefined;
  if (frame[1] !== SIGNALLING_VERSION) {
    const message = `the relay speaks signalling ${SIGNALLING_VERSION}, but this program speaks signalling ${frame[1]}`;
    throw new LockstepError('protocol-mismatch', message);
  }
  return unpack(toService, frame) as Register;
}
