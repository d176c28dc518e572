import { Table } from 'lockstep-rts';
import { BUILDINGS, HP_PER_WORK, NOBODY, UNITS } from './catalog.ts';

export const unitTable = () =>
  new Table({
    owner: 'uint8',
    /**
     * What orders call it, counted for each owner apart. Ids in a shared table would be longer on the
     * wire, and would tell a player how much the others have trained.
     */
    tag: 'uint32',
    kind: 'uint8',
    hp: 'int16',
    x: 'int32',
    y: 'int32',
    /** How far it moved in the last turn, for drawing between turns. */
    dx: 'int8',
    dy: 'int8',
    /** How far it wants to move each turn. */
    vx: 'int8',
    vy: 'int8',
    task: 'uint8',
    goalX: 'uint16',
    goalY: 'uint16',
    /** The cell that it is walking straight at, on the way to its goal. */
    wayX: 'uint16',
    wayY: 'uint16',
    /** The beats until it looks for the next such cell. */
    wayBeats: 'uint8',
    /** How many cells from the goal its group may stop. */
    spread: 'uint8',
    /** The id of the unit it is fighting, and of the mine or building that it works at. */
    foe: 'uint32',
    site: 'uint32',
    reload: 'uint8',
    cargo: 'uint8',
  });

export const buildingTable = () =>
  new Table({
    owner: 'uint8',
    tag: 'uint32',
    kind: 'uint8',
    hp: 'int16',
    /** Its middle cell. */
    x: 'uint16',
    y: 'uint16',
    /** 0 once it is finished. */
    workLeft: 'uint16',
    /** Read it with `queueOf`. */
    queue: 'uint32',
    /** The turns spent on the first unit in the queue. */
    trained: 'uint16',
    /** Where new units go; its own cell if nowhere. */
    rallyX: 'uint16',
    rallyY: 'uint16',
  });

export interface Player {
  gold: number;
  population: number;
  populationLimit: number;
  lastTag: number;
  /** The cell of its first base. */
  homeX: number;
  homeY: number;
  defeated: boolean;
}

export interface State {
  /** Of the map, in cells. */
  readonly width: number;
  readonly height: number;
  readonly players: Player[];
  readonly units: ReturnType<typeof unitTable>;
  readonly buildings: ReturnType<typeof buildingTable>;
}

/** Returns the new unit's row. */
export function addUnit(state: State, owner: number, kind: number, x: number, y: number): number {
  const player = state.players[owner];
  player.population++;
  state.units.add({ owner, tag: ++player.lastTag, kind, hp: UNITS[kind].hp, x, y });
  return state.units.size - 1;
}

/** Returns the new building's row. */
export function addBuilding(
  state: State,
  owner: number,
  kind: number,
  x: number,
  y: number,
  workLeft = 0,
): number {
  const tag = owner === NOBODY ? 0 : ++state.players[owner].lastTag;
  const hp = BUILDINGS[kind].hp - workLeft * HP_PER_WORK;
  state.buildings.add({ owner, tag, kind, hp, x, y, workLeft, rallyX: x, rallyY: y });
  return state.buildings.size - 1;
}

/** The kinds of unit in a building's `queue`, which holds them four bits each, the first lowest. */
export function queueOf(queue: number): number[] {
  return queue === 0 ? [] : [(queue & 15) - 1, ...queueOf(queue >> 4)];
}

export function packQueue(kinds: readonly number[]): number {
  return kinds.reduceRight((queue, kind) => (queue << 4) | (kind + 1), 0);
}

/** The rows of a table that belong to a player. */
export function rowsOf(table: State['units'] | State['buildings'], player: number): number[] {
  const { owner } = table.columns;
  const rows: number[] = [];
  for (let row = 0, size = table.size; row < size; row++) if (owner[row] === player) rows.push(row);
  return rows;
}

/** The tags of some rows, for an order. Sorted, they take a few bits each. */
export function tagsOf(table: State['units'] | State['buildings'], rows: readonly number[]): number[] {
  return rows.map((row) => table.columns.tag[row]).sort((a, b) => a - b);
}
