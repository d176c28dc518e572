import type { World } from '../../sim/world.ts';
import { Compression } from '../format/compress.ts';
import { KEYFRAME } from '../format/format.ts';

/** A seek runs the turns since a keyframe, and they should cost about this much at most. */
const SEEK_BUDGET_MS = 200;
/** But keyframes come no faster than this, before compression, for each second of the match. */
const MAX_KEYFRAME_BYTES_PER_MS = 64;
// A virtual clock measures no cost, so a turn is taken to cost at least this and a pass over the state.
const LEAST_TURN_COST_MS = 0.02;
const STATE_BYTES_PER_MS = 100_000;
const COMPRESSED_BYTES_PER_TURN = 64 * 1024;

/** Decides when to take a keyframe, and holds it until its turn is agreed: a desynced state is never kept. */
export class Keyframes {
  private pending: { readonly turn: number; readonly compression: Compression; done: boolean } | undefined;
  private lastTurn = 0;
  private agreedTurn = 0;
  private costMs = 0;

  constructor(
    private readonly world: World,
    private readonly everyTurns: number | undefined,
    private readonly write: (record: Uint8Array) => void,
  ) {
    this.restart();
  }

  restart(): void {
    this.pending = undefined;
    this.lastTurn = this.agreedTurn = this.world.turn;
    this.costMs = 0;
  }

  ran(stepMs: number): void {
    const { turn, bytes, setup, isSnapshot } = this.world;
    this.costMs += Math.max(stepMs, LEAST_TURN_COST_MS + bytes.length / STATE_BYTES_PER_MS);
    const turns = turn - this.lastTurn;
    const isTime = this.everyTurns
      ? turns >= this.everyTurns
      : this.costMs >= SEEK_BUDGET_MS && turns * setup.turnMs * MAX_KEYFRAME_BYTES_PER_MS >= bytes.length;
    // A keyframe is verified by its turn's hash, so with a digest it waits for a turn that is hashed whole.
    const isDue = isTime && isSnapshot;
    if (isDue) this.release();
    if (isDue && !this.pending) {
      this.pending = { turn, compression: new Compression(bytes.slice()), done: false };
      this.lastTurn = turn;
      this.costMs = 0;
    }
    if (this.pending) this.pending.done = this.pending.compression.advance(COMPRESSED_BYTES_PER_TURN);
    if (this.pending?.done) this.release();
  }

  agreed(turn: number): void {
    this.agreedTurn = turn;
  }

  /** Writes the keyframe in hand, if its turn is agreed. */
  release(): void {
    const { pending } = this;
    if (!pending || pending.turn > this.agreedTurn) return;
    this.pending = undefined;
    this.write(pending.compression.finish(KEYFRAME, pending.turn, 0));
  }
}
