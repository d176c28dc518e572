import {
  ActiveEvents,
  ColliderDesc,
  EventQueue,
  RigidBodyDesc,
  World,
} from '@dimforge/rapier2d-deterministic-compat';
import { defineGame } from 'lockstep-rts';
import { commands, MAX_CRATES, newCounts } from '../crates.ts';
import { glue } from './glue.ts';

export default defineGame({
  ...glue,
  name: 'rapier-crates',
  version: '1',
  commands,
  cache: () => new EventQueue(true),
  init({ turnMs }) {
    const world = new World({ x: 0, y: -10 });
    world.timestep = turnMs / 1000;
    world.createCollider(ColliderDesc.cuboid(100, 1).setTranslation(0, -1));
    return { world, handles: [] as number[], counts: newCounts() };
  },
  step({ world, handles, counts }, { commands, cache: events }) {
    for (const command of commands) {
      if (command.type === 'drop') {
        const falling = RigidBodyDesc.dynamic().setTranslation(command.x, 4).setAngvel(command.spin);
        const crate = world.createRigidBody(falling);
        world.createCollider(ColliderDesc.cuboid(1, 1).setActiveEvents(ActiveEvents.COLLISION_EVENTS), crate);
        handles.push(crate.handle);
        counts.dropped++;
      } else if (command.crate < handles.length) {
        world.getRigidBody(handles[command.crate]).applyImpulse({ x: 8, y: 20 }, true);
        counts.kicked++;
      }
    }
    for (; handles.length > MAX_CRATES; counts.removed++)
      world.removeRigidBody(world.getRigidBody(handles.shift() as number));
    world.step(events);
    events.drainCollisionEvents((_first, _second, hasStarted) => {
      if (hasStarted) counts.collisions++;
    });
    counts.asleep += handles.filter((handle) => world.getRigidBody(handle).isSleeping()).length;
  },
});
