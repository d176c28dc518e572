// Ships drift in a pond. A ship that bumps into another is stunned, and sinks when it runs out of hull.
import { addComponent, addEntity, hasComponent, Not, removeComponent, removeEntity } from 'bitecs';
import { defineGame, field } from 'lockstep-rts';
import { glue, inOrder, newWorld } from './glue.ts';

const SIZE = 64;
const MAX_SHIPS = 40;
const column = (): number[] => [];

export default defineGame({
  ...glue,
  name: 'bitecs-ships',
  version: '1',
  commands: {
    launch: { x: field.int(0, SIZE - 1), y: field.int(0, SIZE - 1) },
    scuttle: { ship: field.int(1, MAX_SHIPS) },
  },
  init: () => ({
    world: newWorld({
      Position: { x: column(), y: column() },
      Hull: { left: column() },
      Stunned: { until: column() },
    }),
    counts: { launched: 0, bumps: 0, recovered: 0, sunk: 0 },
  }),
  step({ world, counts }, { commands, random, turn }) {
    const { Position, Hull, Stunned } = world.stores;
    for (const command of commands) {
      if (command.type === 'scuttle') {
        if (hasComponent(world, command.ship, Hull)) Hull.left[command.ship] = 0;
      } else if (counts.launched - counts.sunk < MAX_SHIPS) {
        const ship = addEntity(world, Position, Hull);
        [Position.x[ship], Position.y[ship], Hull.left[ship]] = [command.x, command.y, 3];
        counts.launched++;
      }
    }
    const takenCells = new Set<number>();
    for (const ship of inOrder(world, [Position, Not(Stunned)])) {
      for (const axis of [Position.x, Position.y]) axis[ship] = (axis[ship] + random.int(0, 2)) % SIZE;
      const cell = (Position.y[ship] >> 2) * SIZE + (Position.x[ship] >> 2);
      if (takenCells.has(cell)) {
        addComponent(world, ship, Stunned);
        Stunned.until[ship] = turn + 20;
        Hull.left[ship]--;
        counts.bumps++;
      }
      takenCells.add(cell);
    }
    for (const ship of inOrder(world, [Stunned])) {
      if (Stunned.until[ship] > turn) continue;
      removeComponent(world, ship, Stunned);
      counts.recovered++;
    }
    for (const ship of inOrder(world, [Hull])) {
      if (Hull.left[ship] > 0) continue;
      removeEntity(world, ship);
      counts.sunk++;
    }
  },
});
