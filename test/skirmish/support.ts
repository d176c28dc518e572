import { createSimulation } from 'lockstep-rts';
import skirmish, { bot, middleOf, rowsOf, tagsOf } from '../../examples/skirmish/index.ts';
import { addUnit } from '../../examples/skirmish/state.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { mapText } from '../spatial/maps.ts';

export const drawMap = (side, isRock = (_x, _y) => false) =>
  mapText(
    Array.from({ length: side }, (_, y) =>
      Array.from({ length: side }, (_, x) => (isRock(x, y) ? '@' : '.')).join(''),
    ),
  );

/** Bases in the corners of an open map, and no units. */
export const emptyField = (players = 2, options = {}) =>
  createSimulation(skirmish, { players, options: { units: 0, map: drawMap(80), ...options } });

/** Adds a unit, and returns its tag. */
export function place({ state }, owner, kind, x, y) {
  const row = addUnit(state, owner, kind, middleOf(x), middleOf(y));
  return state.units.columns.tag[row];
}

export const allTags = (table, player) => tagsOf(table, rowsOf(table, player));
export const owned = (table, player) => rowsOf(table, player).map((row) => table.get(table.ids[row]));

/** Runs turns, the first with these commands, and returns all their effects. */
export function run(simulation, turns, commands = []) {
  const effects = [];
  for (let turn = 0; turn < turns && !simulation.ended; turn++)
    effects.push(...simulation.step(turn ? [] : commands));
  return effects;
}

/** Returns a function that gives the next turn's commands of some seats. */
export function botsFor(simulation, players, play = bot) {
  const random = createRandom('bots');
  return () => {
    const { state, setup, turn } = simulation;
    return players.flatMap((player) =>
      play({ state, setup, turn, player, random }).map((order) => ({ ...order, player })),
    );
  };
}
