// Towers shoot at the first creep that a query gives. A hit slows a creep, and three kill it.
import { createWorld, Not, relation, trait } from 'koota';
import { defineGame, field } from 'lockstep-rts';
import { glue } from './glue.ts';

const LENGTH = 100;
const MAX_TOWERS = 4;
const Creep = trait({ x: 0, health: 3 });
const Tower = trait({ x: 0 });
const Slowed = trait({ until: 0 });
const AimsAt = relation({ exclusive: true });

export default defineGame({
  ...glue,
  name: 'koota-towers',
  version: '1',
  commands: { send: {}, build: { x: field.int(0, LENGTH) } },
  init: () => ({ world: createWorld(), counts: { sent: 0, hits: 0, recovered: 0, killed: 0 } }),
  step({ world, counts }, { commands, turn }) {
    for (const command of commands) {
      if (command.type === 'send') {
        world.spawn(Creep);
        counts.sent++;
      } else {
        if (world.query(Tower).length === MAX_TOWERS) world.queryFirst(Tower)?.destroy();
        world.spawn(Tower({ x: command.x }));
      }
    }
    world.query(Creep, Not(Slowed)).updateEach(([creep]) => {
      creep.x = (creep.x + 1) % LENGTH;
    });
    world.query(Tower).readEach(([{ x }], tower) => {
      const target = world
        .query(Creep, Not(Slowed))
        .find((each) => Math.abs((each.get(Creep)?.x ?? 0) - x) < 5);
      if (!target) return;
      tower.add(AimsAt(target));
      target.add(Slowed({ until: turn + 10 }));
      target.set(Creep, (creep) => ({ ...creep, health: creep.health - 1 }));
      counts.hits++;
    });
    world.query(Creep, Slowed).readEach(([{ health }, { until }], creep) => {
      if (until > turn) return;
      if (health > 0) creep.remove(Slowed);
      else creep.destroy();
      counts[health > 0 ? 'recovered' : 'killed']++;
    });
  },
  // An entity's own number holds its world's, which differs between programs. `id()` leaves that out.
  digest: ({ world }) => ({
    creeps: world.query(Creep).map((creep) => [creep.id(), creep.get(Creep)]),
    targets: world.query(Tower).map((tower) => tower.targetFor(AimsAt)?.id()),
  }),
});
