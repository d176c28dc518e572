import { cellsFrom, doorOf } from './buildings.ts';
import { ALERT, CELL, cellOf, middleOf, NOBODY, TURNS_PER_BEAT, UNITS } from './catalog.ts';
import type { Context } from './context.ts';
import { head, stand } from './movement.ts';
import type { State } from './state.ts';

/** Searching is the dearest thing a unit does, so it looks round only now and then, or when its foe falls. */
const TURNS_PER_LOOK = 3 * TURNS_PER_BEAT;

/** One beat of fighting whatever is near, units before buildings. Returns false if there is nothing. */
export function fight(state: State, context: Context, row: number): boolean {
  const { x, y, owner } = state.units.columns;
  if (!context.cache.territory.hasStrangersNear(x[row], y[row], owner[row])) return false;
  return fightUnit(state, context, row) || fightBuilding(state, context, row);
}

function fightUnit(state: State, context: Context, row: number): boolean {
  const { units } = state;
  const { x, y, tag, hp, foe } = units.columns;
  let target = units.rowOf(foe[row]);
  const isLooking = (tag[row] + context.turn) % TURNS_PER_LOOK === 0;
  if (target < 0 ? isLooking || foe[row] !== 0 : isLooking && !inRange(state, row, target)) {
    target = nearestEnemy(state, context, row);
    foe[row] = target < 0 ? 0 : units.ids[target];
  }
  if (target < 0) return false;
  if (!inRange(state, row, target)) return charge(state, context, row, x[target], y[target]);
  hp[target] = Math.max(0, hp[target] - strike(state, context, row, x[target], y[target]));
  return true;
}

function nearestEnemy({ units }: State, { cache }: Context, row: number): number {
  const { x, y, owner } = units.columns;
  const player = owner[row];
  return cache.units.nearest(x[row], y[row], ALERT * CELL, (other) => owner[other] !== player);
}

function fightBuilding(state: State, context: Context, row: number): boolean {
  const { x, y, owner, kind } = state.units.columns;
  const buildings = state.buildings.columns;
  const cellX = cellOf(x[row]);
  const cellY = cellOf(y[row]);
  const target = context.cache.buildings.nearest(
    cellX,
    cellY,
    ALERT,
    (other) => buildings.owner[other] !== owner[row] && buildings.owner[other] !== NOBODY,
  );
  if (target < 0) return false;
  if (cellsFrom(state, target, cellX, cellY) * CELL > UNITS[kind[row]].range) {
    const door = doorOf(state, target, cellX, cellY);
    return charge(state, context, row, middleOf(door.x), middleOf(door.y));
  }
  const damage = strike(state, context, row, middleOf(buildings.x[target]), middleOf(buildings.y[target]));
  buildings.hp[target] = Math.max(0, buildings.hp[target] - damage);
  return true;
}

function inRange({ units }: State, row: number, target: number): boolean {
  const { x, y, kind } = units.columns;
  const { range } = UNITS[kind[row]];
  const dx = x[target] - x[row];
  const dy = y[target] - y[row];
  return dx * dx + dy * dy <= range * range;
}

/** Runs straight at a place. What lies behind a wall is left alone, so a battle needs no paths. */
function charge(state: State, { cache }: Context, row: number, toX: number, toY: number): boolean {
  const { x, y } = state.units.columns;
  if (!cache.map.hasLineOfSight(cellOf(x[row]), cellOf(y[row]), cellOf(toX), cellOf(toY))) return false;
  head(state, row, toX - x[row], toY - y[row]);
  return true;
}

/** Stands, and returns the damage that it deals on this beat. */
function strike(state: State, context: Context, row: number, toX: number, toY: number): number {
  const { x, y, owner, kind, reload } = state.units.columns;
  stand(state, row);
  if (reload[row] > 0) return 0;
  reload[row] = UNITS[kind[row]].reload;
  context.emit({ type: 'shot', owner: owner[row], kind: kind[row], x: x[row], y: y[row], toX, toY });
  return UNITS[kind[row]].damage;
}
