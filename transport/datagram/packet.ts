// The packets of a datagram link. docs/peer-to-peer.md describes them byte by byte.
import { widen } from '../../engine/protocol/serial-number.ts';
import { malformed, Reader, Writer } from '../../sim/bytes.ts';

export const MAX_PACKET_BYTES = 1180;
export const MAX_PIECE_BYTES = 1100;
export const MAX_LATEST_BYTES = 1024;
/** The most that a packet spends on anything but its pieces and its latest-wins message. */
export const MAX_FRAMING_BYTES = 23;
export const MAX_PIECE_FRAMING_BYTES = 4;
/** How many packets before the acknowledged one a mask covers. */
export const MASK_PACKETS = 32;
/** A first byte from here up starts a handshake message, not a link's packet. */
export const HANDSHAKE = 0x80;
const TAG_BYTES = 4;
const MIN_PACKET_BYTES = 5 + TAG_BYTES;

const HAS_MASK = 1;
const HAS_LATEST = 2;
const REPEATS_LATEST = 4;
const HAS_FENCE = 8;
const WANTS_MASK = 16;
const CLOSES = 32;

const NUMBERED = 1;
const BULK = 2;
const CONTINUES = 4;

/** A message, or a part of one. Ordinary and bulk pieces are counted apart, from 0. */
export interface Piece {
  readonly isBulk: boolean;
  readonly index: number;
  /** The next piece is part of the same message. */
  readonly continues: boolean;
  readonly bytes: Uint8Array;
}

export interface Latest {
  readonly bytes: Uint8Array;
  readonly isRepeat: boolean;
  /** The receiver holds this message back until it has delivered this many ordinary pieces. */
  readonly fence: number;
}

/** On the wire `number`, `ack` and a piece's `index` keep only their low 16 bits. */
export interface Packet {
  /** From 1. */
  readonly number: number;
  /** The highest number received. */
  readonly ack: number;
  /** Bit n: packet `ack - 1 - n` was received too. */
  readonly mask: number;
  /** It holds pieces that later packets will not repeat, so its sender needs a mask to learn if it arrived. */
  readonly wantsMask: boolean;
  readonly closes: boolean;
  readonly latest: Latest | undefined;
  readonly pieces: readonly Piece[];
}

/** Where nonces and tags come from: cryptography for UDP, something cheaper where nobody can forge. */
export interface Secrets {
  random(length: number): Uint8Array;
  /** 32 bits that only a holder of the key can make. */
  tag(key: Uint8Array, bytes: Uint8Array): number;
}

/** A tag under one link's key for one direction. */
export type Signer = (bytes: Uint8Array) => number;

/** Datagrams that were thrown away, by cause. */
export interface DroppedDatagrams {
  /** From no known link, or no part of this protocol. */
  stray: number;
  /** Overtaken by too many newer ones, or an expired handshake. */
  stale: number;
  /** Already received once. */
  replayed: number;
  /** Too short, or not in the format. */
  malformed: number;
  /** The tag is wrong: forged, damaged, cut short, or meant for an earlier link. */
  forged: number;
}

export const noDrops = (): DroppedDatagrams => ({ stray: 0, stale: 0, replayed: 0, malformed: 0, forged: 0 });

export const joined = (...parts: Uint8Array[]): Uint8Array =>
  parts.reduce((writer, part) => writer.raw(part), new Writer()).take();

const writeLow = (writer: Writer, value: number): Writer => writer.byte(value).byte(value >>> 8);
const readLow = (reader: Reader): number => reader.byte() | (reader.byte() << 8);

/** The whole number is signed, so that an old packet does not pass when the low bits come round again. */
const tagOf = (sign: Signer, number: number, body: Uint8Array): number =>
  sign(new Writer(body.length + 4).uint32(number).raw(body).take()) >>> 0;

export function writePacket(packet: Packet, sign: Signer): Uint8Array {
  const { mask, latest } = packet;
  const writer = new Writer().byte(
    (mask ? HAS_MASK : 0) |
      (latest ? HAS_LATEST : 0) |
      (latest?.isRepeat ? REPEATS_LATEST : 0) |
      (latest?.fence ? HAS_FENCE : 0) |
      (packet.wantsMask ? WANTS_MASK : 0) |
      (packet.closes ? CLOSES : 0),
  );
  writeLow(writeLow(writer, packet.number), packet.ack);
  if (mask) writer.uint32(mask);
  if (latest?.fence) writer.uint(latest.fence);
  if (latest) writer.bytes(latest.bytes);
  let before: Piece | undefined;
  for (const piece of packet.pieces) {
    const follows = before?.isBulk === piece.isBulk && before.index + 1 === piece.index;
    const flags = (follows ? 0 : NUMBERED) | (piece.isBulk ? BULK : 0) | (piece.continues ? CONTINUES : 0);
    writer.uint((piece.bytes.length << 3) | flags);
    if (!follows) writeLow(writer, piece.index);
    writer.raw(piece.bytes);
    before = piece;
  }
  const body = writer.take();
  return writer
    .raw(body)
    .uint32(tagOf(sign, packet.number, body))
    .take();
}

/** Returns the packet, with its own number widened from `newest`, or why it must be dropped. */
export function readPacket(bytes: Uint8Array, newest: number, sign: Signer): Packet | 'malformed' | 'forged' {
  if (bytes.length < MIN_PACKET_BYTES || bytes.length > MAX_PACKET_BYTES) return 'malformed';
  const body = bytes.subarray(0, -TAG_BYTES);
  const reader = new Reader(body);
  const flags = reader.byte();
  const number = widen(readLow(reader), newest);
  if (new Reader(bytes, body.length).uint32() !== tagOf(sign, number, body)) return 'forged';
  try {
    const ack = readLow(reader);
    const mask = flags & HAS_MASK ? reader.uint32() : 0;
    const fence = flags & HAS_FENCE ? reader.uint() : 0;
    const isRepeat = (flags & REPEATS_LATEST) > 0;
    const latest = flags & HAS_LATEST ? { bytes: reader.bytes(), isRepeat, fence } : undefined;
    const pieces = readPieces(reader);
    const wantsMask = (flags & WANTS_MASK) > 0;
    return { number, ack, mask, wantsMask, closes: (flags & CLOSES) > 0, latest, pieces };
  } catch {
    return 'malformed';
  }
}

function readPieces(reader: Reader): Piece[] {
  const pieces: Piece[] = [];
  while (reader.remaining > 0) {
    const head = reader.uint((MAX_PIECE_BYTES << 3) | 7);
    if (!(head & NUMBERED) && pieces.length === 0) throw malformed('the first piece has no index');
    const index = head & NUMBERED ? readLow(reader) : pieces[pieces.length - 1].index + 1;
    const continues = (head & CONTINUES) > 0;
    if (continues && head >> 3 < MAX_PIECE_BYTES) throw malformed('a message is split too finely');
    pieces.push({ isBulk: (head & BULK) > 0, index, continues, bytes: reader.raw(head >> 3) });
  }
  return pieces;
}
