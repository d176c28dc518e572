import type { World } from '../../sim/world.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import type { Turn } from '../protocol/log.ts';

/** Snapshots kept for a desync report stay within this, but the oldest and the newest always stay. */
export const MAX_HISTORY_BYTES = 32 * 1024 * 1024;
const MAX_SNAPSHOTS = 512;
const MAX_SPARE_BUFFERS = 2;

interface KeptSnapshot {
  readonly turn: number;
  readonly buffer: Uint8Array;
  readonly length: number;
  /** A state can be restored from these bytes. False where they are only a digest. */
  readonly isRestorable: boolean;
}

/** A peer's own record of a disputed turn, for a desync report. */
export interface StateDump {
  /** What was hashed at the disputed turn or, if that was thinned away, at the first one kept after it. */
  readonly snapshot: Uint8Array;
  /** A state that everyone agreed on, and every turn run since. */
  readonly base: Uint8Array;
  readonly turns: readonly Turn[];
}

const bytesOf = ({ buffer, length }: KeptSnapshot): Uint8Array => buffer.subarray(0, length);

/** This peer's snapshots, checksums and turns, from the last agreed turn on. */
export class SnapshotHistory {
  readonly checksums = new TurnList<number>();
  private readonly turns = new TurnList<Turn>();
  private kept: KeptSnapshot[] = [];
  private keptBytes = 0;
  // `restart` is called before anything else.
  private world!: World;
  /** The first snapshot, where its turn was hashed by a digest. Nobody could verify it, so it is not handed on. */
  private unverifiable: KeptSnapshot | undefined;
  private readonly spare: Uint8Array[] = [];

  constructor(private readonly maxBytes = MAX_HISTORY_BYTES) {}

  /** The turn of `newest`, or -1 if there is none that another peer could verify. */
  get newestTurn(): number {
    const kept = this.newestKept;
    return kept === this.unverifiable ? -1 : kept.turn;
  }

  /** A copy of the newest snapshot. */
  newest(): Uint8Array {
    return this.snapshotOf(this.newestKept);
  }

  /** A copy of what was hashed on the newest turn. In a game without snapshots, that is a digest. */
  newestHashed(): Uint8Array {
    return bytesOf(this.newestKept).slice();
  }

  get heldBytes(): number {
    return this.keptBytes;
  }

  restart(world: World): void {
    this.kept = [];
    this.keptBytes = 0;
    this.checksums.restart(world.turn);
    this.turns.restart(world.turn);
    this.world = world;
    this.keep(world.turn, world.isRestorable ? world.bytes : world.snapshot(), true);
    this.unverifiable = world.isRestorable ? undefined : this.kept[0];
  }

  add(world: World, entries: Turn): void {
    this.checksums.push(world.checksum);
    this.turns.push(entries);
    this.keep(world.turn, world.bytes, world.isRestorable);
    const leastKept = world.isRestorable ? 2 : 3;
    while (
      this.kept.length > leastKept &&
      (this.keptBytes > this.maxBytes || this.kept.length > MAX_SNAPSHOTS)
    )
      this.thin();
  }

  agree(turn: number): void {
    this.checksums.dropThrough(turn);
    while (this.kept.length > 1 && this.kept[1].turn <= turn) this.drop(this.kept[1].isRestorable ? 0 : 1);
    this.turns.dropThrough(this.kept[0].turn);
  }

  dumpAt(turn: number): StateDump | undefined {
    const kept = this.kept.find((each) => each.turn >= turn);
    if (!kept || this.kept[0].turn >= turn) return undefined;
    return {
      snapshot: bytesOf(kept).slice(),
      base: this.snapshotOf(this.kept[0]),
      turns: this.turns.between(0),
    };
  }

  private get newestKept(): KeptSnapshot {
    return this.kept.findLast(({ isRestorable }) => isRestorable) as KeptSnapshot;
  }

  private snapshotOf(kept: KeptSnapshot): Uint8Array {
    return this.world.snapshotOf(bytesOf(kept)).slice();
  }

  private keep(turn: number, bytes: Uint8Array, isRestorable: boolean): void {
    let buffer = this.spare.pop();
    // A digest does not take a buffer of a snapshot's size.
    if (!buffer || buffer.length < bytes.length || buffer.length > 4 * bytes.length + 1024)
      buffer = new Uint8Array(Math.ceil(bytes.length * 1.05) + 16);
    buffer.set(bytes);
    this.kept.push({ turn, buffer, length: bytes.length, isRestorable });
    this.keptBytes += buffer.length;
  }

  /**
   * Drops the snapshot whose turn has the fewest trailing zero bits. All peers thin by this rule, so they
   * tend to keep the same turns, which a desync report can then compare.
   */
  private thin(): void {
    const { kept, newestKept } = this;
    const roundness = (index: number): number =>
      kept[index] === newestKept ? Number.POSITIVE_INFINITY : (kept[index].turn & -kept[index].turn) >>> 0;
    let victim = 1;
    for (let index = 2; index < this.kept.length - 1; index++) {
      if (roundness(index) < roundness(victim)) victim = index;
    }
    this.drop(victim);
  }

  private drop(index: number): void {
    const { buffer } = index === 0 ? (this.kept.shift() as KeptSnapshot) : this.kept.splice(index, 1)[0];
    this.keptBytes -= buffer.length;
    if (this.spare.length < MAX_SPARE_BUFFERS) this.spare.push(buffer);
  }
}
