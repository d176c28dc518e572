import type { Observed } from '../../engine/playback/observed.ts';
import { encodeTurn, type Turn } from '../../engine/protocol/log.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { Writer } from '../../sim/bytes.ts';
import { compressedFrame } from '../format/compress.ts';
import { KEYFRAME, MAX_RESULT_BYTES, type RecordedEnd, type ResetCause } from '../format/format.ts';
import {
  checksumRecords,
  concat,
  endRecord,
  namesRecord,
  resetRecord,
  startRecords,
  turnRecords,
} from '../format/records.ts';
import { toJson } from '../text-log/json.ts';
import { Keyframes } from './keyframes.ts';

/** Turns wait this long, in game time or real time, to share a record. It bounds what a crash loses. */
const FLUSH_MS = 900;
const FLUSH_BYTES = 1024 * 1024;

/** Turns what a playhead does into records. It changes nothing in the match. */
export class Recorder {
  private turnsAfter: number;
  private turns: Uint8Array[] = [];
  private turnBytes = 0;
  private checksumsAfter: number;
  private checksums: number[] = [];
  private names: readonly string[] = [];
  private cancelFlush: (() => void) | undefined;
  private readonly keyframes: Keyframes;

  constructor(
    private readonly observed: Observed,
    private readonly write: (bytes: Uint8Array) => void,
    private readonly clock: Pick<Clock, 'after'>,
    keyframeTurns?: number,
  ) {
    const { world, record } = observed.playhead;
    this.turnsAfter = this.checksumsAfter = world.turn;
    this.keyframes = new Keyframes(world, keyframeTurns, (keyframe) => this.flush(keyframe));
    // At turn 0 the state is only a keyframe, so that verifying covers `init` too.
    write(startRecords(record, world.turn > 0 ? world.snapshot() : undefined, compressedFrame));
    this.flush(
      world.turn > 0 || !world.isSnapshot ? undefined : compressedFrame(KEYFRAME, 0, 0, world.bytes),
    );
  }

  ran(entries: Turn): void {
    const { record, stepMs } = this.observed.playhead;
    this.add(entries);
    this.keyframes.ran(stepMs);
    if (this.turns.length * record.turnMs >= FLUSH_MS || this.turnBytes >= FLUSH_BYTES) this.flush();
    else this.flushSoon();
  }

  /** Also for the turn on which the rules threw, so that the replay shows the fault. */
  add(entries: Turn): void {
    const bytes = encodeTurn(entries);
    this.turns.push(bytes);
    this.turnBytes += bytes.length;
  }

  agreed(turn: number, checksum: number): void {
    const expected = this.checksumsAfter + this.checksums.length + 1;
    if (turn < expected || turn > this.turnsAfter + this.turns.length) return;
    if (turn > expected) {
      this.flush();
      this.checksumsAfter = turn - 1;
    }
    this.checksums.push(checksum);
    this.keyframes.agreed(turn);
    this.flushSoon();
  }

  reset(cause: ResetCause): void {
    const { world } = this.observed.playhead;
    this.keyframes.release();
    this.flush(resetRecord(cause, world.snapshot(), compressedFrame));
    this.turnsAfter = this.checksumsAfter = world.turn;
    this.keyframes.restart();
  }

  end(reason: RecordedEnd['reason'], result?: unknown): void {
    const json = result === undefined ? null : toJson(result);
    const fits = new Writer().json(json).length <= MAX_RESULT_BYTES;
    this.keyframes.release();
    this.flush(endRecord(this.turnsAfter + this.turns.length, reason, fits ? json : null));
  }

  /** Writes what is waiting, and then `next`. */
  flush(next?: Uint8Array): void {
    const { turns, checksums } = this;
    const records = [
      ...this.newNames(),
      turnRecords(this.turnsAfter, turns),
      checksumRecords(this.checksumsAfter, checksums),
    ];
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    this.turnsAfter += turns.length;
    this.checksumsAfter += checksums.length;
    this.turns = [];
    this.checksums = [];
    this.turnBytes = 0;
    const bytes = concat(next ? [...records, next] : records);
    if (bytes.length > 0) this.write(bytes);
  }

  private flushSoon(): void {
    this.cancelFlush ??= this.clock.after(FLUSH_MS, () => this.flush());
  }

  /** A seat keeps its name after its player has gone. */
  private newNames(): Uint8Array[] {
    const known = this.names;
    this.names = this.observed.names().map((name, seat) => name || (known[seat] ?? ''));
    return this.names.some((name, seat) => name !== (known[seat] ?? '')) ? [namesRecord(this.names)] : [];
  }
}
