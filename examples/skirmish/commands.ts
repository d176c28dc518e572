import { field, type Order as OrderFor } from 'lockstep-rts';
import { MAX_BUILDINGS, MAX_UNITS_PER_ORDER, UNIT_NAMES } from './catalog.ts';

// Units and buildings are named by tag, and places by cell.
const units = field.ids(MAX_UNITS_PER_ORDER);
const buildings = field.ids(MAX_BUILDINGS);
const x = field.int(0, 2047);
const y = x;

export const commands = {
  move: { units, x, y },
  /** Moves, and fights whatever it meets. */
  attack: { units, x, y },
  stop: { units },
  /** Sends the workers to the mine nearest to the cell. */
  gather: { units, x, y },
  /** Lays a site with its middle on the cell, or goes on with one that is there. */
  build: { units, kind: field.enum(['base', 'barracks']), x, y },
  /** Queues one unit in each building that trains that kind. */
  train: { buildings, kind: field.enum(UNIT_NAMES) },
  rally: { buildings, x, y },
  /** Has no effect in an endless match. */
  surrender: {},
};

export type Order = OrderFor<typeof commands>;
