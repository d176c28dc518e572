import { Writer } from '../../../sim/bytes.ts';
import { TurnList } from '../../lockstep/turn-list.ts';
import { packTurnsBody } from '../../protocol/hot-messages.ts';
import { decodeTurn, encodeTurn, endOf, type LogEnd, type Turn } from '../../protocol/log.ts';
import { MAX_FRAME_TURNS } from '../../protocol/messages.ts';
import { type Cursor, KEPT_BUFFER_BYTES, type Member } from '../member.ts';
import type { Commit } from '../ports.ts';

/** How much of the log is kept for peers that reconnect. A peer further behind needs a snapshot. */
export const TAIL_MS = 120_000;
/** The tail reaches back to the room's snapshot, unless that makes it this many times as long. */
const MAX_STRETCH = 5;
const MAX_TAIL_BYTES = 8 * 1024 * 1024;
const FRAME_BYTES = 32 * 1024;
/** Old turns are dropped in batches of this many, which is cheaper than one at a time. */
const TRIM_TURNS = 32;

/** What a turn and its checksum take in memory, and what a turn with entries takes beyond their bytes. */
const TURN_OVERHEAD_BYTES = 16;
const ENTRIES_OVERHEAD_BYTES = 200;
/** A peer that catches up on more than the tail is sent no more while this much waits on its link. */
const CATCH_UP_BACKLOG_BYTES = 256 * 1024;

/** The members of a crowd ask at different times, so a few batches are in use at once. */
const MAX_KEPT_BATCHES = 8;

/** The packed turns and checksums that take a peer from one cursor to another. */
interface Batch {
  readonly afterTurn: number;
  readonly afterAgreed: number;
  /** The last turn that its readers may have. */
  readonly lastTurn: number;
  readonly turn: number;
  readonly agreed: number;
  readonly body: Uint8Array;
}

export type LogChanges = Omit<Commit, 'matchStart' | 'meta'>;

/** What a thin client may know of a turn: the fate of its own commands, and the end. */
function ownPart(turn: Uint8Array, player: number): Uint8Array {
  return encodeTurn(
    decodeTurn(turn).filter(
      (entry) =>
        entry.kind === 'end' ||
        (entry.player === player && (entry.kind === 'command' || entry.kind === 'refused')),
    ),
  );
}

/** The recent part of a room's log, and the agreed checksums. Peers are sent only what is committed. */
export class LogTail {
  readonly maxTurns: number;
  committedTurn: number;
  /** The last turn whose agreed checksum is committed. */
  committedChecksum: number;
  /** The turn of the snapshot that the room keeps. */
  snapshotTurn: number | undefined;
  private readonly turns: TurnList<Uint8Array>;
  private readonly checksums: TurnList<number>;
  private bytes = 0;
  /** Those packed since the last commit, which the next member is likely to need too. */
  private batches: Batch[] = [];
  private writer = new Writer();
  /** Why the log ends, once it does. */
  end: LogEnd | undefined;

  constructor(
    /** The turn that the log starts after: 0, or that of a saved game. */
    origin: number,
    turnMs: number,
    spectatorLagTurns: number,
    private readonly thin: boolean,
    /** Nothing is dropped until the log has taken this much memory. */
    private keepAllBytes = 0,
  ) {
    this.maxTurns = Math.ceil(TAIL_MS / turnMs) + spectatorLagTurns;
    this.turns = new TurnList(origin);
    this.checksums = new TurnList(origin);
    this.committedTurn = origin;
    this.committedChecksum = origin;
  }

  /** The last turn holds the log's end. It may not be committed yet. */
  get hasEnded(): boolean {
    return this.end !== undefined;
  }

  get lastTurn(): number {
    return this.turns.last;
  }

  checksumAt(turn: number): number | undefined {
    return this.checksums.at(turn);
  }

  get hasUncommitted(): boolean {
    return this.turns.last > this.committedTurn || this.checksums.last > this.committedChecksum;
  }

  addTurn(turn: Turn): void {
    const encoded = encodeTurn(turn);
    this.turns.push(encoded);
    this.bytes += encoded.length;
    this.keepAllBytes -= TURN_OVERHEAD_BYTES + (encoded.length && encoded.length + ENTRIES_OVERHEAD_BYTES);
    this.end = endOf(turn);
  }

  addChecksum(checksum: number): void {
    this.checksums.push(checksum);
  }

  uncommitted(): LogChanges {
    const { turns, checksums, committedTurn, committedChecksum } = this;
    return {
      turnsAfter: committedTurn,
      turns: turns.between(committedTurn),
      checksumsAfter: committedChecksum,
      checksums: checksums.between(committedChecksum),
      ends: this.hasEnded && turns.last > committedTurn,
    };
  }

  markCommitted({ turnsAfter, turns, checksumsAfter, checksums }: LogChanges): void {
    this.committedTurn = turnsAfter + turns.length;
    this.committedChecksum = checksumsAfter + checksums.length;
    this.batches = [];
  }

  /** For turns and checksums that were read back from a store, and so need no commit. */
  markRestored(): void {
    this.committedTurn = this.turns.last;
    this.committedChecksum = this.checksums.last;
    this.trim();
  }

  trim(): void {
    if (this.keepAllBytes > 0) return;
    const { turns, checksums, snapshotTurn = turns.last } = this;
    const maxTurns = Math.max(
      this.maxTurns,
      Math.min(turns.last - snapshotTurn + 1, MAX_STRETCH * this.maxTurns),
    );
    if (checksums.length > maxTurns + TRIM_TURNS) checksums.dropThrough(this.committedChecksum - maxTurns);
    if (turns.length <= maxTurns + TRIM_TURNS && this.bytes <= MAX_TAIL_BYTES) return;
    let through = turns.after;
    while (through < this.committedTurn && (turns.last - through > maxTurns || this.bytes > MAX_TAIL_BYTES))
      this.bytes -= turns.at(++through)?.length ?? 0;
    turns.dropThrough(through);
  }

  hasDropped(cursor: Cursor): boolean {
    return cursor.turn < this.turns.after;
  }

  /** Whether a peer that has received this much can be sent all the rest. */
  canFollow(cursor: Cursor): boolean {
    if (this.hasDropped(cursor) || cursor.turn > this.committedTurn) return false;
    return this.thin || (cursor.agreed >= this.checksums.after && cursor.agreed <= this.committedChecksum);
  }

  /** Whether the tail has all that a peer needs to verify a snapshot of this turn, and go on from it. */
  followsSnapshot(turn: number): boolean {
    return turn >= this.turns.after && turn > this.checksums.after;
  }

  /** Where to start for a peer that will fetch a snapshot of `turn` or later. */
  cursorForSnapshot(turn: number): Cursor {
    // The snapshot may be of the last agreed turn, and the peer needs that turn's checksum to verify it.
    return { turn, agreed: Math.max(this.checksums.after, Math.min(this.committedChecksum, turn) - 1) };
  }

  /**
   * Sends a member the committed turns that it lacks, except the newest `lag`. Checksums go in the same
   * messages as turns; only when `urgent` do they get a message of their own.
   */
  sendTo(member: Member, lag: number, urgent: boolean, nowMs: number): void {
    const { cursor } = member;
    if (!cursor) return;
    const lastTurn = this.committedTurn - lag;
    const lastChecksum = this.thin ? 0 : Math.min(this.committedChecksum, lastTurn);
    while (cursor.turn < lastTurn || (urgent && cursor.agreed < lastChecksum)) {
      if (lastTurn - cursor.turn > this.maxTurns && (member.link?.backlog ?? 0) > CATCH_UP_BACKLOG_BYTES)
        return;
      const batch =
        this.sharedBatch(cursor, lastTurn) ?? this.packBatch(cursor, lastTurn, lastChecksum, member.id);
      const isEmpty = batch.turn === cursor.turn && batch.agreed === cursor.agreed;
      cursor.turn = batch.turn;
      cursor.agreed = batch.agreed;
      member.sendTurns(batch.body, nowMs);
      if (isEmpty) return;
    }
  }

  private sharedBatch({ turn, agreed }: Cursor, lastTurn: number): Batch | undefined {
    for (const batch of this.batches)
      if (batch.afterTurn === turn && batch.afterAgreed === agreed && batch.lastTurn === lastTurn)
        return batch;
    return undefined;
  }

  private packBatch(after: Cursor, lastTurn: number, lastChecksum: number, reader: number): Batch {
    const turns: Uint8Array[] = [];
    let { turn } = after;
    for (let size = 0; turn < lastTurn && turns.length < MAX_FRAME_TURNS && size < FRAME_BYTES; ) {
      const encoded = this.turns.at(++turn) as Uint8Array;
      turns.push(this.thin ? ownPart(encoded, reader) : encoded);
      size += encoded.length;
    }
    const checksums = this.checksums.between(
      after.agreed,
      Math.min(lastChecksum, turn, after.agreed + MAX_FRAME_TURNS),
    );
    const body = packTurnsBody(this.writer, { turns, checksums });
    if (body.length > KEPT_BUFFER_BYTES) this.writer = new Writer();
    const agreed = after.agreed + checksums.length;
    const batch = { afterTurn: after.turn, afterAgreed: after.agreed, lastTurn, turn, agreed, body };
    // Each thin client is sent its own part of a turn.
    if (!this.thin && this.batches.push(batch) > MAX_KEPT_BATCHES) this.batches.shift();
    return batch;
  }
}
