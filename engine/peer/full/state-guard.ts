import { LockstepError } from '../../../sim/errors.ts';
import type { World } from '../../../sim/world.ts';
import type { SnapshotHistory } from '../../playback/snapshot-history.ts';

/** Throws if anything but the rules has changed the state since its last turn. It doubles the hashing. */
export function assertUntouched(world: World, history: SnapshotHistory): void {
  const { checksum } = world;
  world.takeSnapshot();
  if (world.checksum === checksum) return;
  const [{ path, ours, theirs }] = world.diff(history.newest, world.bytes.slice());
  const message = `after turn ${world.turn}, code outside step changed ${path} from ${ours} to ${theirs}`;
  throw new LockstepError('state-written', message);
}
