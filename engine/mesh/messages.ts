// What mesh peers say to each other. docs/mesh.md describes the messages.
import { Reader, Writer } from '../../sim/bytes.ts';
import { MAX_COMMAND_BYTES } from '../../sim/commands/codec.ts';
import { decodeTurn, encodeTurn, speedPercent, type Turn } from '../protocol/log.ts';
import {
  MAX_BUNDLE_COMMANDS,
  MAX_DELAY_MS,
  MAX_FRAME_TURNS,
  MAX_MESH_PLAYERS,
  MAX_SIDE_BYTES,
  MAX_TURN_BYTES,
} from '../protocol/messages.ts';
import {
  bytes,
  flag,
  int,
  list,
  oneOf,
  optional,
  record,
  type Shape,
  uint,
  uint32,
  union,
  type ValueOf,
} from '../protocol/shape.ts';

/** Sealed turns that some member may still lack. A member that lags by half of this is dropped. */
export const MAX_TAIL_TURNS = 65_536;

const seat = uint(MAX_MESH_PLAYERS - 1);
const turn = uint(2 ** 40);
const ballot = uint(2 ** 40);
const perSeat = <T>(shape: Shape<T>): Shape<readonly T[]> => list(shape, MAX_MESH_PLAYERS);
const reason = oneOf(['left', 'timeout', 'desync', 'misbehaved', 'unclaimed']);

const sealedTurn: Shape<Turn> = {
  write: (writer, entries) => writer.bytes(encodeTurn(entries)),
  read: (reader) => decodeTurn(reader.bytes(MAX_TURN_BYTES)),
};

/** A run is one life of a program: 0 for those that start the match. A new run remembers no promise. */
const memberFields = { seat, incarnation: uint32 };
const member = record(memberFields);
export type MeshMember = ValueOf<typeof member>;

const suspicion = record({ seat, reason });
export type Suspicion = ValueOf<typeof suspicion>;

/** Where a log stands: its last turns, and all that sealing the next one depends on. */
const standing = record({
  after: turn,
  turns: list(sealedTurn, MAX_TAIL_TURNS),
  seats: perSeat(record({ present: flag, departing: optional(reason), loggedCommands: uint() })),
  percent: speedPercent,
  /** The last pause. They are numbered from 1. */
  pause: record({ number: uint(), turn, player: seat }),
});
export type Standing = ValueOf<typeof standing>;
export const lastTurnOf = ({ after, turns }: Standing): number => after + turns.length;

/** One decision: the log up to a turn, and who seals the turns after it. */
const view = record({
  number: uint(),
  members: perSeat(member),
  /** The member that this decision lets in. */
  admitted: optional(seat),
  /** Why each seat that is out, or has changed hands, went. */
  gone: perSeat(suspicion),
  standing,
});
export type View = ValueOf<typeof view>;

const acceptance = record({ ballot, view });
export type Acceptance = ValueOf<typeof acceptance>;

const request = union({ pause: { number: uint() }, speed: { percent: speedPercent }, leave: { reason } });
export type Request = ValueOf<typeof request>;

/** A stint is an unbroken run of one peer's checks. `sum` is their total up to turn `after`. */
const checkFields = { stint: uint(), after: turn, sum: uint32, checksums: list(uint32, MAX_FRAME_TURNS) };

export const meshMessage = union({
  hello: { incarnation: uint32 },
  view: { view },
  bundle: { turn, commands: list(bytes(MAX_COMMAND_BYTES), MAX_BUNDLE_COMMANDS), requests: list(request, 3) },
  side: { bytes: bytes(MAX_SIDE_BYTES) },
  stint: { ...checkFields, open: flag },
  recall: { stint: uint(), after: turn },
  checksums: checkFields,
  ready: { delayMs: uint(MAX_DELAY_MS) },
  pace: { serial: uint(), resumed: uint(), turn: int, atMs: int, percent: speedPercent },
  resume: { number: uint() },
  call: {},
  prepare: { ballot },
  promise: {
    ballot,
    accepted: optional(acceptance),
    standing,
    hasState: flag,
    suspicions: perSeat(suspicion),
    welcomes: perSeat(member),
  },
  accept: { ballot, view },
  accepted: { ballot },
  outbid: { ballot },
  farewell: { ...memberFields, reason, number: uint(), promised: ballot, accepted: optional(acceptance) },
});
export type MeshMessage = ValueOf<typeof meshMessage>;
export type PeerMessage<Kind extends MeshMessage['kind']> = Extract<MeshMessage, { kind: Kind }>;

/** How the receiver's pulses arrive at the sender. */
const report = record({
  floorMs: int,
  marginMs: uint(MAX_DELAY_MS),
  /** The pace that the sender follows, or 0, and the time from now until it plays turn `closed`. */
  serial: uint(),
  leadMs: int,
});
export type Report = ValueOf<typeof report>;

/** What a pulse says of the match. */
export interface Progress {
  readonly closed: number;
  /** The last turn run or, by a peer without a state, sealed. */
  readonly reached: number;
  /** The total of the stint's checks up to `reached`. */
  readonly sum: number | undefined;
  readonly busy: boolean;
}

/** The latest-wins message: all that a turn without commands costs. */
export interface Heartbeat extends Progress {
  /** The low bits of a count of `view` and `stint` messages, which a pulse may arrive after and not belong to. */
  readonly generation: number;
  /** The low 16 bits of the milliseconds since the sender's end of the link opened. */
  readonly stampMs: number;
  readonly report: Report | undefined;
}

export const GENERATIONS = 32;
const BUSY = 32;
const HAS_SUM = 64;
const HAS_REPORT = 128;

export function writeHeartbeat(heartbeat: Heartbeat): Uint8Array {
  const { sum, stampMs, closed } = heartbeat;
  const flags =
    (heartbeat.busy ? BUSY : 0) | (sum === undefined ? 0 : HAS_SUM) | (heartbeat.report ? HAS_REPORT : 0);
  const writer = new Writer(32).byte((heartbeat.generation % GENERATIONS) | flags);
  writer
    .byte(stampMs)
    .byte(stampMs >>> 8)
    .uint(closed)
    .uint(closed - heartbeat.reached);
  if (sum !== undefined) writer.uint32(sum);
  if (heartbeat.report) report.write(writer, heartbeat.report);
  return writer.take();
}

export function readHeartbeat(packed: Uint8Array): Heartbeat {
  const reader = new Reader(packed);
  const flags = reader.byte();
  const stampMs = reader.byte() | (reader.byte() << 8);
  const closed = turn.read(reader);
  const heartbeat = {
    generation: flags % GENERATIONS,
    busy: (flags & BUSY) > 0,
    stampMs,
    closed,
    reached: closed - reader.uint(closed),
    sum: flags & HAS_SUM ? reader.uint32() : undefined,
    report: flags & HAS_REPORT ? report.read(reader) : undefined,
  };
  reader.end();
  return heartbeat;
}
