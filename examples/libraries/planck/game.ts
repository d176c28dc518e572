import 'lockstep-rts/patch-globals';
import { defineGame } from 'lockstep-rts';
import { type Body, Box, World } from 'planck';
import { commands, MAX_CRATES, newCounts } from '../crates.ts';
import { glue } from './glue.ts';

export default defineGame({
  ...glue,
  name: 'planck-crates',
  version: '1',
  commands,
  init() {
    const world = new World({ gravity: { x: 0, y: -10 } });
    const counts = newCounts();
    world.createBody({ position: { x: 0, y: -1 } }).createFixture(new Box(100, 1));
    world.on('begin-contact', () => counts.collisions++);
    return { world, crates: [] as Body[], counts };
  },
  step({ world, crates, counts }, { commands, setup }) {
    for (const command of commands) {
      if (command.type === 'drop') {
        const crate = world.createDynamicBody({
          position: { x: command.x, y: 4 },
          angularVelocity: command.spin,
        });
        crate.createFixture(new Box(1, 1), { density: 1, friction: 0.5 });
        crates.push(crate);
        counts.dropped++;
      } else if (command.crate < crates.length) {
        const crate = crates[command.crate];
        crate.applyLinearImpulse({ x: 8, y: 20 }, crate.getPosition(), true);
        counts.kicked++;
      }
    }
    for (; crates.length > MAX_CRATES; counts.removed++) world.destroyBody(crates.shift() as Body);
    world.step(setup.turnMs / 1000);
    counts.asleep += crates.filter((crate) => !crate.isAwake()).length;
  },
});
