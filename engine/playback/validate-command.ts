import type { CommandCodec } from '../../sim/commands/codec.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { World } from '../../sim/world.ts';

/** What the game's `validate` makes of a command: the bytes to seal, or the reason for refusing it. */
export function validateCommand(
  world: World,
  codec: CommandCodec,
  player: number,
  bytes: Uint8Array,
): Uint8Array | string {
  const command = codec.decode(bytes, player);
  if (!command) return 'it is not a command of this game';
  let outcome: unknown;
  try {
    outcome = world.besideRules(() => world.game.validate?.(world.state, command, world.setup));
  } catch (cause) {
    throw new LockstepError('step-failed', `validate threw on ${command.type}: ${messageOf(cause)}`, {
      cause,
    });
  }
  if (outcome === undefined) return bytes;
  try {
    return typeof outcome === 'string' ? outcome : codec.encode(outcome);
  } catch (error) {
    return `validate returned a bad command: ${messageOf(error)}`;
  }
}
