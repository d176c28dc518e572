// The rules of a game on planck, which captures `Math.sin` and others as it loads.
import { field } from 'lockstep-rts';
import { Box, Edge, World } from 'planck';

export const crates = {
  name: 'crates',
  version: '1',
  commands: { kick: { crate: field.int(0, 2), by: field.int(-3, 3) } },
  snapshots: false,
  digest: ({ bodies }) =>
    bodies.flatMap((body) => [body.getPosition().x, body.getPosition().y, body.getAngle()]),
  init() {
    const world = new World({ gravity: { x: 0, y: -10 } });
    world.createBody().createFixture(new Edge({ x: -500, y: 0 }, { x: 500, y: 0 }));
    const bodies = [1, 2, 3].map((at) =>
      world.createDynamicBody({ position: { x: at / 4, y: at * 1.5 }, angle: at }),
    );
    for (const body of bodies) body.createFixture(new Box(0.5, 0.5), { density: 1 });
    return { world, bodies };
  },
  step({ world, bodies }, { commands }) {
    for (const { crate, by } of commands) bodies[crate].applyAngularImpulse(by / 10, true);
    world.step(1 / 20);
  },
};
