import { checksumOf } from '../../../sim/hash.ts';
import { type Steps, snapshotTurn, World } from '../../../sim/world.ts';
import type { TurnSource } from '../../lockstep/turn-source.ts';
import type { Playhead } from '../../playback/playhead.ts';
import { SlicedJob } from '../../playback/sliced-job.ts';
import type { StateDump } from '../../playback/snapshot-history.ts';
import { inputOf, type Turn } from '../../protocol/log.ts';
import { MAX_SNAPSHOT_BYTES } from '../../protocol/messages.ts';
import type { Transfers } from '../../protocol/transfers.ts';

/** How long the turns up to the donor's state may take to arrive, once that state is here. */
const TURNS_WAIT_MS = 6000;
const POLL_MS = 50;

export interface LoneDispute {
  readonly turn: number;
  /** The checksum that the others agreed on for that turn. */
  readonly agreed: number;
  readonly ours: StateDump;
  /** Absent if no peer with a good state is connected. */
  readonly donor: number | undefined;
  /** How long the donor may put off its answer. */
  readonly waitMs: number;
}

export interface LonePorts {
  readonly playhead: Playhead;
  readonly source: Pick<TurnSource, 'peek'>;
  readonly transfers: Transfers;
}

/**
 * Finds two states to compare for a peer that had no vote, such as a spectator or a late joiner. By the time it
 * learns that it differs, the others have dropped their states of that turn.
 *
 * It first runs the disputed turns again on a copy. If the copy gets the agreed checksum, it has the others' state
 * of that very turn. Otherwise the fault repeats on this peer, so the copy is run on to the turn of a donor's state.
 */
export class LoneComparison {
  /** Both of one turn, and unequal. Absent until they are found. */
  found: { readonly ours: StateDump; readonly theirs: Uint8Array } | undefined;
  /** The donor's snapshot, which a repair then need not fetch again. It is not verified. */
  donated: Uint8Array | undefined;
  private readonly turns: Turn[];
  private readonly baseTurn: number;
  private copy: World | undefined;
  private job: SlicedJob | undefined;
  private cancelFetch: (() => void) | undefined;
  private fetched: { readonly bytes: Uint8Array; readonly untilMs: number } | undefined;

  constructor(
    private readonly dispute: LoneDispute,
    private readonly ports: LonePorts,
  ) {
    this.turns = [...dispute.ours.turns];
    this.baseTurn = snapshotTurn(dispute.ours.base);
    this.job = new SlicedJob(this.runAgain(), ports.playhead.now);
  }

  get isDone(): boolean {
    return !this.job && !this.cancelFetch && !this.fetched;
  }

  /** Returns when to call again. */
  tick(): number {
    try {
      if (this.fetched) this.gatherTurns(this.fetched);
      if (this.job?.advance()) this.job = undefined;
    } catch {
      // The donor's bytes may be anything, and the rules may throw on a wrong state; the verdict stands.
      this.close();
    }
    return this.ports.playhead.now() + (this.job ? 0 : POLL_MS);
  }

  close(): void {
    this.job?.cancel();
    this.cancelFetch?.();
    this.job = this.cancelFetch = this.fetched = undefined;
    this.copy?.dispose();
  }

  private *runAgain(): Steps {
    const { turn, agreed, ours, donor } = this.dispute;
    const { game, spec } = this.ports.playhead.world;
    const copy = yield* World.open(game, spec, ours.base);
    this.copy = copy;
    yield* this.runTo(copy, turn);
    const isRight = copy.checksum === agreed;
    yield* this.runTo(copy, snapshotTurn(ours.snapshot));
    if (isRight) {
      this.found = { ours, theirs: copy.bytes.slice() };
      return;
    }
    // The copy may have gone wrong in another way than this peer did, and the report is about this peer.
    if (copy.isSnapshot && copy.checksum !== checksumOf(ours.snapshot)) copy.restore(ours.snapshot);
    if (donor !== undefined) this.fetch(donor, game.snapshots !== false);
  }

  private fetch(from: number, hasSnapshots: boolean): void {
    const { playhead, transfers } = this.ports;
    this.cancelFetch = transfers.fetch({
      from,
      topic: hasSnapshots ? 'snapshot' : 'digest',
      turn: this.baseTurn + this.turns.length,
      maxBytes: MAX_SNAPSHOT_BYTES,
      waitMs: this.dispute.waitMs,
      done: (bytes) => {
        this.cancelFetch = undefined;
        this.fetched = bytes && { bytes, untilMs: playhead.now() + TURNS_WAIT_MS };
        if (hasSnapshots) this.donated = bytes;
      },
    });
  }

  private gatherTurns({ bytes, untilMs }: { bytes: Uint8Array; untilMs: number }): void {
    const { source, playhead } = this.ports;
    for (const last = snapshotTurn(bytes); this.baseTurn + this.turns.length < last; ) {
      const entries = source.peek(this.baseTurn + this.turns.length + 1);
      if (!entries) {
        if (playhead.now() > untilMs) this.fetched = undefined;
        return;
      }
      this.turns.push(entries);
    }
    this.fetched = undefined;
    this.job = new SlicedJob(this.runOn(this.copy as World, bytes), playhead.now);
  }

  private *runOn(copy: World, theirs: Uint8Array): Steps {
    yield* this.runTo(copy, snapshotTurn(theirs));
    if (copy.turn !== snapshotTurn(theirs) || copy.checksum === checksumOf(theirs)) return;
    this.found = { ours: { ...this.dispute.ours, snapshot: copy.bytes.slice(), turns: this.turns }, theirs };
  }

  private *runTo(copy: World, turn: number): Steps {
    while (copy.turn < turn) {
      copy.step(inputOf(this.turns[copy.turn - this.baseTurn], this.ports.playhead.codec));
      yield copy.turn / turn;
    }
    copy.updateHash();
  }
}
