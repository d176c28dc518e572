import { hashOf } from '../../sim/hash.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { type Difference, diffValues } from '../../sim/state/diff.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import type { World } from '../../sim/world.ts';
import { plainDataOf } from './plain-data.ts';

/** Copying the plain data out of a library's world costs more than a turn of it. */
const PLAIN_DATA_EVERY_TURNS = 16;

/** What a check compares of one turn. It is more than peers hash, so that what a digest omits is caught too. */
export interface Reading {
  readonly hash: string;
  /** What peers hash: a snapshot or a digest. */
  readonly hashed: Uint8Array;
  /** Beside a digest: a snapshot, or the plain data of a state that has none. */
  readonly rest?: Uint8Array;
}

/** The world's next turn reuses the memory of a reading, so copy one that is to be kept. */
export function readingOf(world: World, lastTurn: number): Reading {
  world.updateHash();
  const { hash, bytes: hashed, turn } = world;
  if (world.isSnapshot) return { hash, hashed };
  let rest: Uint8Array | undefined;
  if (world.game.snapshots !== false) rest = world.snapshot();
  else if (turn % PLAIN_DATA_EVERY_TURNS === 0 || turn === lastTurn || world.ended)
    rest = encodeValue(plainDataOf(world));
  return { hash: rest ? hash + hashOf(rest) : hash, hashed, rest };
}

export const copyOf = ({ hash, hashed, rest }: Reading): Reading => ({
  hash,
  hashed: hashed.slice(),
  rest: rest?.slice(),
});

export const sizeOf = ({ hashed, rest }: Reading): number => hashed.length + (rest?.length ?? 0);

/** The first place where two readings differ. A field of the state is preferred to one of the digest. */
export function firstDifference(world: World, ours: Reading, theirs: Reading): Difference | undefined {
  let inRest: Difference[] = [];
  if (ours.rest && theirs.rest) {
    inRest =
      world.game.snapshots === false
        ? diffValues(decodeValue(ours.rest), decodeValue(theirs.rest), 1)
        : world.diff(ours.rest, theirs.rest);
  }
  return inRest[0] ?? world.diff(ours.hashed, theirs.hashed)[0];
}
