import { type SetupRecord, setupRecord } from '../../engine/protocol/log.ts';
import { MAX_TURN_BYTES } from '../../engine/protocol/messages.ts';
import { unpack } from '../../engine/protocol/shape.ts';
import { malformed, Reader } from '../../sim/bytes.ts';
import { LockstepError } from '../../sim/errors.ts';
import { finish, type Steps, snapshotTurn } from '../../sim/world.ts';
import { type ByteSource, bodyOf, type Head, headAt, storedBody } from './chunks.ts';
import * as format from './format.ts';

/** A record that holds a snapshot, and the last turn that the log had reached when it was written. */
export interface Keyframe extends Head {
  readonly logTurn: number;
}

/** An unbroken run of turns. It follows a reset, or `init` if it has none. */
export interface Segment {
  readonly reset: Head | undefined;
  readonly after: number;
  through: number;
  /** Where its records start and end. */
  readonly start: number;
  end: number;
  keyframes: Keyframe[];
}

/** A recorded turn. */
export interface Frame {
  readonly turn: number;
  readonly bytes: Uint8Array;
  readonly checksum: number | undefined;
}

const STEP_RECORDS = 64;
const NO_BYTES = new Uint8Array(0);

/** Turns a `malformed` error into one that says which turns it costs. */
export function damageIn(error: unknown, where: string): LockstepError {
  if (!(error instanceof LockstepError) || error.code !== 'malformed') throw error;
  return new LockstepError('replay-damaged', `the replay is damaged ${where}: ${error.message}`);
}

function placeOf({ kind, turn, count }: Head): string {
  if (kind === format.TURNS || kind === format.CHECKSUMS) return `in turns ${turn + 1} to ${turn + count}`;
  return `at turn ${turn}`;
}

/**
 * Opens a replay with no game code. It checks every record once, and keeps only where resets and keyframes
 * are. What follows a cut or a damaged record is not read.
 */
export class ReplayReader {
  readonly setup: SetupRecord;
  names: readonly string[] = [];
  segments: Segment[] = [];
  /** Each side's state in a desync; `count` is the peer. */
  readonly stateDumps: Head[] = [];
  /** The peers that differed in a desync, if they all had restored a snapshot and the rest had not. */
  readonly restoredPeers = new Set<number>();
  /** Absent if the recording did not end in order. */
  end: format.RecordedEnd | undefined;
  damage: LockstepError | undefined;
  /** The last turn with a checksum. */
  checksumTurn = 0;
  /** The length of the whole, good records: cut a file to this before appending to it. */
  validLength = format.FIRST_RECORD;

  /** With `isScanned` false, only the setup is read. That is for `open`. */
  constructor(
    private readonly source: ByteSource,
    isScanned = true,
  ) {
    checkMagic(source);
    let setup: SetupRecord | undefined;
    try {
      const head = headAt(source, this.validLength);
      if (head && head.kind !== format.SETUP) throw malformed('it has none');
      if (head) {
        setup = unpack(setupRecord, bodyOf(source, head));
        this.validLength = head.end;
        if (head.turn === 0) this.begin(head, undefined);
      }
    } catch (error) {
      throw damageIn(error, 'in its setup');
    }
    if (!setup) throw cutEarly();
    this.setup = setup;
    if (isScanned) finish(this.scan());
  }

  /** Like the constructor, for a caller that must not be blocked by a long file. */
  static *open(source: ByteSource): Steps<ReplayReader> {
    const reader = new ReplayReader(source, false);
    yield* reader.scan();
    return reader;
  }

  get firstTurn(): number {
    return this.segments[0].after;
  }

  get lastTurn(): number {
    return this.segments.at(-1)?.through ?? 0;
  }

  get status(): 'complete' | 'cut' | 'damaged' {
    if (this.damage) return 'damaged';
    return this.end && this.validLength === this.source.length ? 'complete' : 'cut';
  }

  /** The segment that goes on from a turn or, for a turn in a gap, the next one. */
  segmentAt(turn: number): Segment {
    const index = Math.max(
      0,
      this.segments.findLastIndex(({ after }) => after <= turn),
    );
    return (this.segments[index].through < turn && this.segments[index + 1]) || this.segments[index];
  }

  snapshot(head: Head): Uint8Array {
    try {
      const snapshot = bodyOf(this.source, head);
      if (snapshotTurn(snapshot) !== head.turn) throw malformed('a keyframe is of another turn');
      return snapshot;
    } catch (error) {
      throw damageIn(error, placeOf(head));
    }
  }

  /** The turns of a segment that follow `after`. */
  *frames(segment: Segment, after = segment.after): Generator<Frame, undefined> {
    // Reading starts at the last keyframe that was written before the log passed `after`. Every later turn and
    // checksum follows it in the file.
    const start = segment.keyframes.findLast(({ logTurn }) => logTurn <= after)?.end ?? segment.start;
    const checksumRuns = this.runs(format.CHECKSUMS, start, segment.end, after);
    let checksums = checksumRuns.next().value;
    for (const [head, body] of this.runs(format.TURNS, start, segment.end, after)) {
      let turn = head.turn;
      for (const bytes of turnsIn(head, body)) {
        if (++turn > segment.through) return;
        if (turn <= after) continue;
        while (checksums && checksums[0].turn + checksums[0].count < turn)
          checksums = checksumRuns.next().value;
        const checksum =
          checksums && checksums[0].turn < turn
            ? new Reader(checksums[1], 4 * (turn - checksums[0].turn - 1)).uint32()
            : undefined;
        yield { turn, bytes, checksum };
      }
    }
  }

  private *runs(
    kind: number,
    start: number,
    end: number,
    after: number,
  ): Generator<[Head, Uint8Array], undefined> {
    for (let offset = start; offset < end; ) {
      const head = headAt(this.source, offset);
      if (!head) throw new LockstepError('replay-cut', 'the replay shrank while it was open');
      if (head.kind === kind && head.turn + head.count > after) yield [head, bodyOf(this.source, head)];
      offset = head.end;
    }
  }

  private *scan(): Steps {
    for (let count = 1; this.scanRecord(); count++)
      if (count % STEP_RECORDS === 0) yield this.validLength / this.source.length;
    if (this.segments.length === 0) throw this.damage ?? cutEarly();
  }

  /** Returns false at the end of the good records. */
  private scanRecord(): boolean {
    let head: Head | undefined;
    try {
      head = headAt(this.source, this.validLength);
      if (!head) return false;
      this.take(head);
    } catch (error) {
      const named = head && head.kind !== format.NAMES;
      this.damage = damageIn(error, head && named ? placeOf(head) : `from turn ${this.lastTurn + 1} on`);
      return false;
    }
    this.validLength = head.end;
    const segment = this.segments.at(-1);
    if (segment) segment.end = head.end;
    return true;
  }

  private take(head: Head): void {
    const { source, lastTurn } = this;
    const { kind, turn, count } = head;
    const segment = this.segments.at(-1);
    const expect = (fine: unknown): void => {
      if (!fine) throw malformed('a record is out of place');
    };
    storedBody(source, head);
    if (kind === format.TURNS) {
      expect(segment && turn === lastTurn && count <= format.MAX_RECORD_TURNS && !this.end);
      turnsIn(head, bodyOf(source, head));
      (segment as Segment).through += count;
    } else if (kind === format.CHECKSUMS) {
      expect(
        turn >= this.checksumTurn && turn + count <= lastTurn && bodyOf(source, head).length === 4 * count,
      );
      this.checksumTurn = turn + count;
    } else if (kind === format.RESET) {
      expect(count < format.RESET_CAUSES.length && !this.end);
      this.begin(head, head);
    } else if (kind === format.KEYFRAME) {
      expect(segment && turn <= lastTurn && turn >= (segment.keyframes.at(-1)?.turn ?? segment.after));
      segment?.keyframes.push({ ...head, logTurn: lastTurn });
    } else if (kind === format.STATE_DUMP) this.stateDumps.push(head);
    else if (kind === format.RESTORED) this.restoredPeers.add(count);
    else if (kind === format.NAMES) this.names = unpack(format.namesShape, bodyOf(source, head));
    else if (kind === format.END) this.end = unpack(format.endShape, bodyOf(source, head));
    else if (kind & format.REQUIRED) {
      expect(kind !== format.SETUP);
      const message = `the replay needs a newer lockstep-rts: it has a required record of kind ${kind}`;
      throw new LockstepError('replay-newer', message);
    }
  }

  /** Starts a segment, and voids whatever was recorded past its turn. */
  private begin({ turn, end }: Head, reset: Head | undefined): void {
    const { segments } = this;
    while ((segments.at(-1)?.after ?? -1) >= turn) segments.pop();
    const previous = segments.at(-1);
    if (previous) {
      previous.through = Math.min(previous.through, turn);
      previous.keyframes = previous.keyframes.filter((keyframe) => keyframe.turn <= turn);
    }
    this.checksumTurn = Math.min(this.checksumTurn, turn);
    segments.push({ reset, after: turn, through: turn, start: end, end, keyframes: [] });
  }
}

function turnsIn({ count }: Head, body: Uint8Array): Uint8Array[] {
  const turns: Uint8Array[] = new Array(count).fill(NO_BYTES);
  const reader = new Reader(body);
  for (let index = 0; reader.remaining > 0; index++) {
    index += reader.uint(count - index - 1);
    turns[index] = reader.bytes(MAX_TURN_BYTES);
  }
  return turns;
}

const cutEarly = () => new LockstepError('replay-cut', 'the replay was cut before its first turn');

function checkMagic(source: ByteSource): void {
  if (source.length === 0) throw new LockstepError('replay-empty', 'the replay is empty');
  const start = source.subarray(0, Math.min(source.length, format.FIRST_RECORD));
  if (format.MAGIC.some((byte, index) => index < start.length && byte !== start[index])) {
    throw new LockstepError('not-a-replay', 'this is not a lockstep-rts replay');
  }
  if (start.length < format.FIRST_RECORD) throw cutEarly();
  const version = start[format.MAGIC.length];
  if (version === format.FORMAT) return;
  const message = `the replay has format ${version}, but this version of lockstep-rts reads format ${format.FORMAT}`;
  throw new LockstepError('replay-newer', message);
}
