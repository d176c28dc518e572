import assert from 'node:assert/strict';
import {
  type CommandOf,
  createRandom,
  createSimulation,
  type EffectOf,
  type Fixed,
  fx,
  type Game,
  LockstepError,
  math,
  type OptionsOf,
  type Random,
  type SetupOptions,
  type Simulation,
  type StateOf,
  Table,
} from 'lockstep-rts';
import { type Race, race } from './game.ts';

const [three, four]: Fixed[] = [3, 4].map(fx.from);
assert.equal(fx.toNumber(fx.length(three, four)), 5);
assert.equal(fx.toInt(fx.div(fx.mul(three, four), fx.sqrt(four))), 6);
assert.equal(fx.clamp(fx.sub(three, four), fx.ZERO, fx.MAX), fx.ZERO);
assert.deepEqual([math.hypot(3, 4), math.pow(2, 10), math.cos(0)], [5, 1024, 1]);
// @ts-expect-error: a plain number is no Fixed
fx.add(three, 1);

const draw = (random: Random): unknown[] => [random.int(1, 6), random.float(), random.shuffle([1, 2, 3])];
assert.deepEqual(draw(createRandom('dice')), draw(createRandom('dice')));

const table = new Table({ hp: 'int16' });
const id: number = table.add({ hp: 5 });
table.set(id, { hp: 7 });
assert.deepEqual([table.get(id), table.columns.hp[table.rowOf(id)], table.size], [{ hp: 7 }, 7, 1]);
assert.deepEqual([table.remove(id), table.has(id)], [true, false]);

const options: OptionsOf<Race> = { goal: 4 };
const simulation: Simulation<Race> = createSimulation(race, {
  players: 2,
  seed: 1,
  options,
} satisfies SetupOptions);
const [start, startHash] = [simulation.snapshot(), simulation.hash];
const commands: CommandOf<Race>[] = [
  { type: 'say', player: 0, text: 'go', mood: 'glad' },
  { type: 'move', player: 1, by: four },
];
const effects: readonly EffectOf<Race>[] = simulation.step(commands);
const state: StateOf<Race> = simulation.state;
assert.deepEqual([effects, state.runners.columns.x[1]], [[{ said: 'go' }], four]);
assert.deepEqual(simulation.ended, { result: { winner: 1 } });
simulation.restore(start);
assert.deepEqual([simulation.turn, simulation.hash], [0, startHash]);

const anyGame: Game = race;
assert.throws(
  () => createSimulation(anyGame, { players: 0 }),
  (error) => error instanceof LockstepError && error.code === 'bad-argument',
);
