import { LockstepError } from '../../../sim/errors.ts';
import type { World } from '../../../sim/world.ts';

/** Throws if anything but the rules has changed the state since its last turn. It doubles the hashing. */
export function assertUntouched(world: World): void {
  const { checksum } = world;
  const before = world.bytes.slice();
  world.updateHash();
  if (world.checksum === checksum) return;
  const [{ path, ours, theirs }] = world.diff(before, world.bytes);
  const message = `after turn ${world.turn}, code outside step changed ${path} from ${ours} to ${theirs}`;
  throw new LockstepError('state-written', message);
}
