import { BUILDINGS, Building, middleOf, NOBODY } from './catalog.ts';
import type { Context, Result } from './context.ts';
import { mix } from './numbers.ts';
import { addUnit, rowsOf, type State } from './state.ts';

/** Run last in a turn, so that two who strike each other down both fall. */
export function removeLosses(state: State, context: Context): void {
  const razed = removeBuildings(state, context);
  if (razed && !context.setup.options.endless) judge(state, context);
  removeUnits(state, context);
}

function removeBuildings({ buildings, players }: State, context: Context): boolean {
  const { owner, kind, hp, x, y } = buildings.columns;
  const before = buildings.size;
  // Backward, since removing a row moves the last one into it.
  for (let row = before - 1; row >= 0; row--) {
    if (hp[row] > 0 || owner[row] === NOBODY) continue;
    const { homeX, homeY } = players[owner[row]];
    if (context.setup.options.endless && x[row] === homeX && y[row] === homeY) {
      hp[row] = BUILDINGS[Building.base].hp;
      continue;
    }
    context.emit({
      type: 'destroyed',
      owner: owner[row],
      kind: kind[row],
      x: middleOf(x[row]),
      y: middleOf(y[row]),
    });
    buildings.remove(buildings.ids[row]);
  }
  return buildings.size < before;
}

/** A player with no finished building is out, with all that is left. The last one in wins. */
function judge(state: State, context: Context): void {
  const { units, buildings, players } = state;
  players.forEach((player, owner) => {
    const own = rowsOf(buildings, owner);
    if (player.defeated || own.some((row) => buildings.columns.workLeft[row] === 0)) return;
    player.defeated = true;
    for (const row of own) buildings.columns.hp[row] = 0;
    for (const row of rowsOf(units, owner)) units.columns.hp[row] = 0;
    context.emit({ type: 'defeated', owner });
  });
  const standing = context.setup.players.filter((player) => !players[player].defeated);
  if (standing.length <= 1) context.end({ winner: standing[0] ?? null } satisfies Result);
}

function removeUnits(state: State, context: Context): void {
  const { units } = state;
  // Each replacement follows a removal, so the table never grows and these arrays stay good.
  const { owner, kind, hp, x, y } = units.columns;
  for (let row = units.size - 1; row >= 0; row--) {
    if (hp[row] > 0) continue;
    const fallen = { owner: owner[row], kind: kind[row], x: x[row], y: y[row] };
    context.emit({ type: 'died', ...fallen });
    state.players[fallen.owner].population--;
    units.remove(units.ids[row]);
    if (context.setup.options.endless) replace(state, context, fallen.owner, fallen.kind);
  }
}

/** Somewhere round home, over an area with room for the whole army. */
function replace(state: State, { cache }: Context, owner: number, kind: number): void {
  const { homeX, homeY, lastTag, population } = state.players[owner];
  const reach = 4 + Math.floor(Math.sqrt(population));
  const scatter = (salt: number): number => (mix(lastTag, salt) % (2 * reach + 1)) - reach;
  const door = { x: homeX, y: homeY + BUILDINGS[Building.base].radius + 1 };
  const cell = cache.paths.nearestReachable(door.x, door.y, homeX + scatter(0), homeY + scatter(1)) ?? door;
  addUnit(state, owner, kind, middleOf(cell.x), middleOf(cell.y));
}
