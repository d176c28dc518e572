import type { Setup } from 'lockstep-rts';
import { BUILDINGS, cellOf, NOBODY, SIGHT } from './catalog.ts';
import type { Options } from './options.ts';
import { buildingTable, rowsOf, type State, unitTable } from './state.ts';
import { type Ground, groundOf } from './terrain.ts';

/** A thin client gets no setup, so its view names the terrain too. */
export interface View extends State {
  readonly ground: Ground;
}

/** 1 for each cell that a player sees, at `y * state.width + x`. A view serves as well as a state. */
export function visibleCells(state: State, player: number): Uint8Array {
  const { width, height, units, buildings } = state;
  const visible = new Uint8Array(width * height);
  const halfWidths = Array.from({ length: SIGHT + 1 }, (_, dy) =>
    Math.floor(Math.sqrt(SIGHT * (SIGHT + 1) - dy * dy)),
  );
  const lookFrom = (cellX: number, cellY: number): void => {
    for (let y = Math.max(0, cellY - SIGHT); y <= Math.min(height - 1, cellY + SIGHT); y++) {
      const half = halfWidths[Math.abs(y - cellY)];
      visible.fill(1, y * width + Math.max(0, cellX - half), y * width + Math.min(width, cellX + half + 1));
    }
  };
  for (const row of rowsOf(units, player))
    lookFrom(cellOf(units.columns.x[row]), cellOf(units.columns.y[row]));
  const { x, y, kind, workLeft } = buildings.columns;
  for (const row of rowsOf(buildings, player)) {
    // A site can be laid anywhere, so it sees nothing until a worker has been there.
    if (workLeft[row] < BUILDINGS[kind[row]].work) lookFrom(x[row], y[row]);
  }
  return visible;
}

/**
 * A state with only what one player knows. Of the others' units and buildings it has those in sight, and
 * of them only what shows. Rows are sorted and ids are new, since the real ones betray unseen births and
 * deaths. Mines, homes and defeats are known to all.
 */
export function view(state: State, player: number, setup: Setup<Options>): View {
  const { width, height } = state;
  const visible = visibleCells(state, player);
  const units = state.units.columns;
  const buildings = state.buildings.columns;
  const unknown = { gold: 0, population: 0, populationLimit: 0, lastTag: 0 };
  return {
    ground: groundOf(setup),
    width,
    height,
    players: state.players.map((each, seat) => (seat === player ? { ...each } : { ...each, ...unknown })),
    units: copyKnown(state.units, unitTable(), player, {
      isSeen: (row) => visible[cellOf(units.y[row]) * width + cellOf(units.x[row])] === 1,
      shown: ['owner', 'y', 'x', 'kind', 'hp', 'dx', 'dy', 'cargo'],
      own: ['tag', 'vx', 'vy', 'task', 'goalX', 'goalY', 'spread', 'reload'],
    }),
    buildings: copyKnown(state.buildings, buildingTable(), player, {
      isSeen: (row) =>
        buildings.owner[row] === NOBODY || visible[buildings.y[row] * width + buildings.x[row]] === 1,
      shown: ['owner', 'y', 'x', 'kind', 'hp', 'workLeft'],
      own: ['tag', 'queue', 'trained', 'rallyX', 'rallyY'],
    }),
  };
}

function copyKnown<Things extends State['units'] | State['buildings']>(
  from: Things,
  to: Things,
  player: number,
  rules: {
    isSeen(row: number): boolean;
    shown: (keyof Things['columns'])[];
    own: (keyof Things['columns'])[];
  },
): Things {
  const columnOf = (table: Things, name: keyof Things['columns']) =>
    (table.columns as Things['columns'])[name] as Int32Array;
  const { owner, tag } = from.columns;
  const shown = rules.shown.map((name) => columnOf(from, name));
  const own = rowsOf(from, player).sort((a, b) => tag[a] - tag[b]);
  const seen: number[] = [];
  for (let row = 0; row < from.size; row++) if (owner[row] !== player && rules.isSeen(row)) seen.push(row);
  seen.sort((a, b) => shown.reduce((order, column) => order || column[a] - column[b], 0));
  const rows = [...own, ...seen];
  while (to.size < rows.length) to.add();
  for (const name of [...rules.shown, ...rules.own]) {
    const source = columnOf(from, name);
    columnOf(to, name).set((rules.own.includes(name) ? own : rows).map((row) => source[row]));
  }
  return to;
}
