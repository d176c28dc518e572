import { EventQueue, init, World } from '@dimforge/rapier2d-deterministic-compat';

const dispose = (object: World | EventQueue) => object.free();
const world = { type: World, save: (w: World) => w.takeSnapshot(), load: World.restoreSnapshot, dispose };
function digest(state: { world: World }) {
  const places: number[] = [];
  const place = { x: 0, y: 0 };
  state.world.forEachRigidBody((body) => places.push(body.translation(place).x, place.y));
  return new Float32Array(places);
}
export const glue = { prepare: init, codecs: { world, events: { type: EventQueue, dispose } }, digest };
