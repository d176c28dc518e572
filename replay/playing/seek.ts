// Runs a game to a recorded turn.
import { decodeTurn, identityMismatch, identityOf, inputOf, type Turn } from '../../engine/protocol/log.ts';
import { commandCodec } from '../../sim/commands/codec.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { World } from '../../sim/world.ts';
import { damageIn, type Frame, type ReplayReader } from '../format/reader.ts';

export function requireGame(game: Game, reader: ReplayReader): void {
  const mismatch = identityMismatch(identityOf(game), reader.setup, 'the replay');
  if (mismatch) throw new LockstepError(mismatch.code, mismatch.message);
}

export function entriesOf({ turn, bytes }: Frame): Turn {
  try {
    return decodeTurn(bytes);
  } catch (error) {
    throw damageIn(error, `at turn ${turn}`);
  }
}

/** Returns an error if a world's checksum is not the recorded one. */
export function checksumMismatch(world: World, checksum: number | undefined): LockstepError | undefined {
  if (checksum === undefined || checksum === world.checksum) return undefined;
  return new LockstepError(
    'replay-mismatch',
    `at turn ${world.turn} the game's state is not the recorded one`,
  );
}

/**
 * A hashed world at a turn, or at the end of the gap that it lies in, or where the rules ended the match. It
 * starts from the nearest keyframe, or takes over `from` if that is nearer. Only the last turn is hashed.
 */
export function worldAt(
  game: Game,
  reader: ReplayReader,
  turn: number,
  from?: World,
): { world: World; checksum?: number } {
  const segment = reader.segmentAt(turn);
  const keyframe = segment.keyframes.findLast((each) => each.turn <= turn) ?? segment.reset;
  const onTheWay = from && from.turn > (keyframe?.turn ?? -1) && from.turn <= turn;
  const world = onTheWay ? from : new World(game, reader.setup, keyframe && reader.snapshot(keyframe));
  const codec = commandCodec(game.commands);
  let checksum: number | undefined;
  for (const frame of reader.frames(segment, world.turn)) {
    if (frame.turn > turn || world.ended) break;
    world.step(inputOf(entriesOf(frame), codec));
    checksum = frame.checksum;
  }
  world.takeSnapshot();
  return { world, checksum };
}

/** Like `worldAt`, but throws unless the world is of that very turn and as recorded. */
export function checkedWorldAt(game: Game, reader: ReplayReader, turn = reader.lastTurn): World {
  requireGame(game, reader);
  const { firstTurn, lastTurn } = reader;
  if (reader.damage && turn >= lastTurn) throw reader.damage;
  if (!Number.isInteger(turn) || turn < firstTurn || turn > lastTurn) {
    throw new LockstepError('bad-argument', `the replay has turns ${firstTurn} to ${lastTurn}, not ${turn}`);
  }
  const { world, checksum } = worldAt(game, reader, turn);
  if (world.turn > turn) {
    throw new LockstepError(
      'bad-argument',
      `turn ${turn} was not recorded; the replay goes on at turn ${world.turn}`,
    );
  }
  const failure = checksumMismatch(world, checksum);
  if (failure) throw failure;
  return world;
}
