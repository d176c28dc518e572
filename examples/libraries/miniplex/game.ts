// Sheep graze along a strip. The first to reach a tuft eats it and rests; one that finds nothing starves.
import { defineGame, field } from 'lockstep-rts';
import { World } from 'miniplex';
import { glue } from './glue.ts';

const LENGTH = 200;
const MAX_ENTITIES = 80;

interface Entity {
  x: number;
  food?: number;
  isTuft?: true;
  restsUntil?: number;
  /** The tuft that a sheep is walking to. */
  target?: Entity;
}

export default defineGame({
  ...glue,
  name: 'miniplex-sheep',
  version: '1',
  commands: { sow: { x: field.int(0, LENGTH) }, buy: { x: field.int(0, LENGTH) } },
  init() {
    const world = new World<Entity>();
    return {
      world,
      tufts: world.with('isTuft').connect(),
      walking: world.with('food').without('restsUntil').connect(),
      resting: world.with('restsUntil').connect(),
      counts: { bought: 0, eaten: 0, woken: 0, starved: 0 },
    };
  },
  step({ world, tufts, walking, resting, counts }, { commands, random, turn }) {
    for (const { type, x } of commands) {
      if (world.size === MAX_ENTITIES) break;
      world.add(type === 'sow' ? { x, isTuft: true } : { x, food: 100 });
      if (type === 'buy') counts.bought++;
    }
    for (const sheep of walking) {
      if (!sheep.target || !world.has(sheep.target))
        sheep.target = tufts.size > 0 ? random.pick(tufts.entities) : undefined;
      if (sheep.target?.x === sheep.x) {
        world.remove(sheep.target);
        world.addComponent(sheep, 'restsUntil', turn + random.int(5, 30));
        sheep.food += 40;
        counts.eaten++;
      } else if (--sheep.food === 0) {
        world.remove(sheep);
        counts.starved++;
      } else if (sheep.target) sheep.x += Math.sign(sheep.target.x - sheep.x);
    }
    for (const sheep of resting) {
      if (sheep.restsUntil > turn) continue;
      world.removeComponent(sheep, 'restsUntil');
      counts.woken++;
    }
  },
});
