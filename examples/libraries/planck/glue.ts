import 'lockstep-rts/patch-globals';
import type { World } from 'planck';

function digest({ world }: { world: World }) {
  const poses = [];
  for (let body = world.getBodyList(); body; body = body.getNext())
    poses.push(body.getPosition().x, body.getPosition().y, body.getAngle());
  return poses;
}
export const glue = { patchGlobals: true, snapshots: false, digest };
