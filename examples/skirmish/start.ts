import { type InitContext, LockstepError, type Random } from 'lockstep-rts';
import { type GridMap, Pathfinder, type Point } from 'lockstep-rts/spatial';
import { canBuild, cellsFrom } from './buildings.ts';
import { Building, middleOf, NOBODY, ROOM_TO_GROW, STARTING_GOLD, Unit } from './catalog.ts';
import { squared } from './numbers.ts';
import { type Options, unitsAtStart } from './options.ts';
import { addBuilding, addUnit, buildingTable, type State, unitTable } from './state.ts';
import { isClear, terrainOf } from './terrain.ts';

/** The open cells on each side of a home: room for the base, its mine and their rings. */
const CLEARING = 9;
const MINE_OFFSET = 7;
const WORKERS = 6;
const ARMY = [Unit.soldier, Unit.archer, Unit.soldier, Unit.archer, Unit.knight];

export function init(context: InitContext<Options>): State {
  const { players, random } = context;
  const terrain = terrainOf(context);
  const total = unitsAtStart(context.options, players.length);
  const shareOf = (player: number): number =>
    Math.floor((total + players.length - 1 - player) / players.length);
  // As many places again get a mine to expand to.
  const places = spreadOut(terrain, clearingsOf(terrain), 2 * players.length);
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

/** The places with room for a base, on the piece of land that has most of them. */
function clearingsOf(terrain: GridMap): Point[] {
  const paths = new Pathfinder(terrain);
  const stride = Math.ceil(Math.max(terrain.width, terrain.height) / 128);
  const islands: Point[][] = [];
  for (let y = 0; y < terrain.height; y += stride) {
    for (let x = 0; x < terrain.width; x += stride) {
      if (!isClear(terrain, x, y, CLEARING)) continue;
      const island = islands.find(([first]) => paths.canReach(x, y, first.x, first.y));
      if (island) island.push({ x, y });
      else islands.push([{ x, y }]);
    }
  }
  return islands.reduce((most, island) => (island.length > most.length ? island : most), []);
}

/** Picks the place furthest from the middle, then each as far as can be from those before it. */
function spreadOut({ width, height }: GridMap, places: readonly Point[], count: number): Point[] {
  const picked: Point[] = [];
  let room = places.map(({ x, y }) => 1 + squared(2 * x + 1 - width, 2 * y + 1 - height));
  while (picked.length < count) {
    const next = room.reduce((best, space, index) => (space > room[best] ? index : best), 0);
    if (!room[next]) break;
    const { x, y } = places[next];
    room = places.map((place, index) => {
      if (Math.max(Math.abs(place.x - x), Math.abs(place.y - y)) <= 2 * CLEARING) return 0;
      return Math.min(squared(place.x - x, place.y - y), picked.length > 0 ? room[index] : Infinity);
    });
    picked.push({ x, y });
  }
  return picked;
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
