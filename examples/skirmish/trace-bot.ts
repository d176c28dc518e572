import type { Bot } from 'lockstep-rts';
import { Building, MAX_UNITS_PER_ORDER } from './catalog.ts';
import type { Order } from './commands.ts';
import type { skirmish } from './game.ts';
import { mix } from './numbers.ts';
import { rowsOf, type State, tagsOf } from './state.ts';

/** One thing that a person did in a recorded match of some other game. */
export interface TraceRow {
  readonly ms: number;
  readonly player: number;
  readonly kind: string;
  readonly units: number;
  readonly x?: number | null;
  readonly y?: number | null;
}

/** A bot that sends one order for each row of its player but `select` and `other`, after the turn it falls in. */
export function traceBot(rows: readonly TraceRow[]): Bot<typeof skirmish> {
  const scaleX = scaleOf(rows.map((row) => row.x));
  const scaleY = scaleOf(rows.map((row) => row.y));
  const orders = rows
    .filter((row) => row.kind !== 'select' && row.kind !== 'other')
    .sort((a, b) => a.ms - b.ms);
  return ({ state, setup, turn, player }) => {
    const due: Order[] = [];
    // The first turn is 1, and takes the rows from 0 ms.
    const end = firstFrom(orders, turn * setup.turnMs);
    for (let index = firstFrom(orders, (turn - 1) * setup.turnMs); index < end; index++) {
      const row = orders[index];
      if (row.player !== player) continue;
      due.push(
        orderFor(state, row, mix(index, player), scaleX(row.x, state.width), scaleY(row.y, state.height)),
      );
    }
    return due;
  };
}

function orderFor(state: State, row: TraceRow, luck: number, x: number, y: number): Order {
  const table = row.kind === 'train' ? state.buildings : state.units;
  const own = rowsOf(table, row.player);
  // Neighbours by tag, as the units that people select together mostly are.
  const count = Math.min(row.units, own.length, MAX_UNITS_PER_ORDER);
  const first = luck % (own.length - count + 1);
  const tags = tagsOf(table, own).slice(first, first + count);
  if (row.kind === 'train') {
    const hasBarracks = own.some(
      (each) => table.columns.kind[each] === Building.barracks && tags.includes(table.columns.tag[each]),
    );
    return { type: 'train', buildings: tags, kind: hasBarracks ? 'soldier' : 'worker' };
  }
  if (row.kind === 'stop') return { type: 'stop', units: tags };
  if (row.kind === 'build') return { type: 'build', units: tags, kind: 'barracks', x, y };
  return { type: row.kind === 'attack' ? 'attack' : 'move', units: tags, x, y };
}

/** Maps the range of the values onto the cells of a side. A missing value is the middle. */
function scaleOf(values: readonly TraceRow['x'][]): (value: TraceRow['x'], cells: number) => number {
  const known = values.filter((value) => typeof value === 'number');
  const min = known.reduce((a, b) => Math.min(a, b), Infinity);
  const span = known.reduce((a, b) => Math.max(a, b), -Infinity) - min;
  return (value, cells) =>
    Math.round((typeof value === 'number' && span > 0 ? (value - min) / span : 0.5) * (cells - 1));
}

function firstFrom(rows: readonly TraceRow[], ms: number): number {
  let low = 0;
  for (let high = rows.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (rows[middle].ms < ms) low = middle + 1;
    else high = middle;
  }
  return low;
}
