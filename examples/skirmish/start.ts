import { type InitContext, LockstepError, type Random } from 'lockstep-rts';
import type { GridMap } from 'lockstep-rts/spatial';
import { canBuild, cellsFrom } from './buildings.ts';
import { Building, middleOf, NOBODY, ROOM_TO_GROW, STARTING_GOLD, Unit } from './catalog.ts';
import { type Options, unitsAtStart } from './options.ts';
import { CLEARING, findPlaces } from './places.ts';
import { addBuilding, addUnit, buildingTable, type State, unitTable } from './state.ts';
import { groundOf, pathfinderFor } from './terrain.ts';

const MINE_OFFSET = 7;
const WORKERS = 6;
const ARMY = [Unit.soldier, Unit.archer, Unit.soldier, Unit.archer, Unit.knight];

export function init(context: InitContext<Options>): State {
  const { players, random } = context;
  const paths = pathfinderFor(groundOf(context));
  const terrain = paths.map;
  const total = unitsAtStart(context.options, players.length);
  const shareOf = (player: number): number =>
    Math.floor((total + players.length - 1 - player) / players.length);
  // As many places again get a mine to expand to.
  const places = findPlaces(paths, 2 * players.length);
  if (places.length < players.length) {
    const needed = `${2 * CLEARING + 1} by ${2 * CLEARING + 1} open cells`;
    throw new LockstepError(
      'bad-map',
      `the map has room for ${places.length} of ${players.length} bases, which need ${needed} each`,
    );
  }
  const homes = random.shuffle(places.slice(0, players.length));
  const state: State = {
    width: terrain.width,
    height: terrain.height,
    players: homes.map((home, player) => ({
      gold: STARTING_GOLD,
      population: 0,
      populationLimit: shareOf(player) + ROOM_TO_GROW,
      lastTag: 0,
      homeX: home.x,
      homeY: home.y,
      defeated: false,
    })),
    units: unitTable(),
    buildings: buildingTable(),
  };
  for (const player of players) addBuilding(state, player, Building.base, homes[player].x, homes[player].y);
  for (const { x, y } of places) {
    // Behind the base, as seen from the middle of the map.
    const mineX = x + (2 * x < terrain.width ? -MINE_OFFSET : MINE_OFFSET);
    const mineY = y + (2 * y < terrain.height ? -MINE_OFFSET : MINE_OFFSET);
    if (canBuild(terrain, state, Building.mine, mineX, mineY))
      addBuilding(state, NOBODY, Building.mine, mineX, mineY);
  }
  const taken = new Uint8Array(terrain.width * terrain.height);
  for (const player of players) muster(state, terrain, taken, player, shareOf(player), random);
  return state;
}

/** Stands a player's units on the free cells nearest to home, one to a cell. */
function muster(
  state: State,
  terrain: GridMap,
  taken: Uint8Array,
  player: number,
  count: number,
  random: Random,
): void {
  const { homeX, homeY } = state.players[player];
  const queue = [homeY * state.width + homeX];
  const seen = new Set(queue);
  const sites = Array.from({ length: state.buildings.size }, (_, row) => row);
  let placed = 0;
  for (const cell of queue) {
    if (placed === count) return;
    const x = cell % state.width;
    const y = Math.floor(cell / state.width);
    if (!taken[cell] && sites.every((row) => cellsFrom(state, row, x, y) > 0)) {
      const kind = placed < WORKERS ? Unit.worker : ARMY[placed % ARMY.length];
      addUnit(state, player, kind, middleOf(x) + random.int(-12, 12), middleOf(y) + random.int(-12, 12));
      taken[cell] = 1;
      placed++;
    }
    for (const [dx, dy] of [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ]) {
      const next = cell + dy * state.width + dx;
      if (!terrain.isOpen(x + dx, y + dy) || seen.has(next)) continue;
      seen.add(next);
      queue.push(next);
    }
  }
  if (placed < count)
    throw new LockstepError('bad-map', `the map has room for only ${state.units.size} units`);
}
