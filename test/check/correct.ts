// Games that a check must pass, though each comes close to something that it reports.
import { defineGame, field, fx, math, Table } from 'lockstep-rts';

class Ship {
  constructor(fleet, random) {
    this.fleet = fleet;
    this.x = random.float() * 100;
    this.heading = 0;
    this.seen = new Set();
  }
  sail() {
    this.x += Math.sqrt(2) * math.cos(this.heading) + Math.abs(this.x) / 1000;
  }
}

/** Classes, cycles, `Map`, `Set` and plain float arithmetic. */
export const fleets = defineGame({
  name: 'fleets',
  version: '1',
  classes: { Ship },
  commands: { launch: { name: field.string(4) }, steer: { by: field.int(-90, 90) } },
  init: ({ players }) => ({ fleets: players.map(() => ({ ships: new Map() })) }),
  step(state, { commands, random, left, turn, end }) {
    for (const command of commands) {
      const fleet = state.fleets[command.player];
      if (command.type === 'steer')
        for (const ship of fleet.ships.values()) ship.heading += command.by / 57.3;
      else if (fleet.ships.size < 4) fleet.ships.set(command.name, new Ship(fleet, random));
    }
    const ships = state.fleets.flatMap((fleet) => [...fleet.ships.values()]);
    for (const ship of ships) {
      ship.sail();
      ship.seen.add(random.pick(ships));
    }
    for (const { player } of left) state.fleets[player].ships.clear();
    if (turn > 150 && random.chance(0.02)) end({ ships: ships.length });
  },
});

/** A table, a map that it only reads, an honest cache and a date that is given. */
export const miners = defineGame({
  name: 'miners',
  version: '1',
  commands: { hire: {}, fire: { units: field.ids() } },
  options: () =>
    Object.freeze({ ore: Uint8Array.of(1, 2, 3, 4), kinds: [{ pay: 2 }], rates: new Map([[0, 1]]) }),
  cache: ({ options }) => ({ sum: options.ore.reduce((sum, ore) => sum + ore), memo: new Map() }),
  init: ({ options }) => ({
    units: new Table({ x: 'fixed', ore: 'int32', luck: 'float32' }),
    kind: options.kinds[0],
    ore: options.ore.slice(),
    epoch: new Date(0).getUTCFullYear(),
  }),
  step(state, { commands, cache, setup, random }) {
    const { units } = state;
    for (const command of commands) {
      if (command.type === 'fire') for (const id of command.units) units.remove(id);
      else if (units.size < 20) units.add({ x: random.fixed() });
    }
    const { x, ore, luck } = units.columns;
    for (let row = 0; row < units.size; row++) {
      if (!cache.memo.has(row)) cache.memo.set(row, fx.sin(row * 999));
      x[row] = fx.clamp(fx.add(x[row], cache.memo.get(row)), fx.from(-9), fx.from(9));
      ore[row] += cache.sum * state.kind.pay * setup.options.rates.get(0);
      luck[row] = random.float();
    }
    state.ore[0]++;
  },
});

export const idle = defineGame({ name: 'idle', version: '1', commands: {}, init: () => ({}), step() {} });
