import { EventQueue, init, World } from '@dimforge/rapier2d-deterministic-compat';

const dispose = (object: World | EventQueue) => object.free();
const world = { type: World, save: (w: World) => w.takeSnapshot(), load: World.restoreSnapshot, dispose };
const codecs = { world, events: { type: EventQueue, dispose } };
function digest({ world: { bodies } }: { world: World }) {
  const [x, y, place] = [new Float32Array(bodies.len()), new Float32Array(bodies.len()), { x: 0, y: 0 }];
  for (const [at, body] of bodies.getAll().entries()) ({ x: x[at], y: y[at] } = body.translation(place));
  return { x, y };
}
export const glue = { prepare: init, codecs, digest };
