import 'lockstep-rts/patch-globals';
import { defineGame } from 'lockstep-rts';
import Matter from 'matter-js';
import { commands, MAX_CRATES, newCounts } from '../crates.ts';
import { glue, plain } from './glue.ts';

const { Bodies, Body, Composite, Engine, Sleeping } = Matter;
/** matter-js asks for steps of at most a sixtieth of a second. */
const STEPS_A_TURN = 3;

export default defineGame({
  ...glue,
  name: 'matter-crates',
  version: '1',
  commands,
  init() {
    const engine = Engine.create({ enableSleeping: true });
    Composite.add(engine.world, Bodies.rectangle(0, 20, 4000, 40, { ...plain, isStatic: true }));
    return { engine, crates: [] as Matter.Body[], counts: newCounts() };
  },
  step({ engine, crates, counts }, { commands, setup }) {
    for (const command of commands) {
      if (command.type === 'drop') {
        const crate = Bodies.rectangle(command.x * 20, -80, 40, 40, plain);
        Body.setAngularVelocity(crate, command.spin / 60);
        Composite.add(engine.world, crate);
        crates.push(crate);
        counts.dropped++;
      } else if (command.crate < crates.length) {
        Sleeping.set(crates[command.crate], false);
        Body.setVelocity(crates[command.crate], { x: 2, y: -5 });
        counts.kicked++;
      }
    }
    for (; crates.length > MAX_CRATES; counts.removed++)
      Composite.remove(engine.world, crates.shift() as Matter.Body);
    for (let step = 0; step < STEPS_A_TURN; step++) {
      Engine.update(engine, setup.turnMs / STEPS_A_TURN);
      counts.collisions += engine.pairs.collisionStart.length;
    }
    counts.asleep += crates.filter((crate) => crate.isSleeping).length;
  },
});
