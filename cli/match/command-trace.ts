import { LockstepError } from '../../sim/errors.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';
import { badLine, readText } from '../support/text-file.ts';

const KINDS = ['move', 'attack', 'build', 'train', 'stop', 'select', 'other'] as const;
const MAX_MS = 24 * 3_600_000;

/** What a person once sent in some real-time strategy game. */
export interface TraceRow {
  readonly ms: number;
  readonly player: number;
  readonly kind: (typeof KINDS)[number];
  readonly units: number;
  readonly x: number | null;
  readonly y: number | null;
}

const isBetween = (value: unknown, max: number): boolean =>
  typeof value === 'number' && value >= 0 && value <= max;
const isCoordinate = (value: unknown): boolean =>
  value === undefined || value === null || Number.isFinite(value);
const RULES: Record<keyof TraceRow, readonly [wanted: string, isValid: (value: unknown) => boolean]> = {
  ms: [`a number from 0 to ${MAX_MS}`, (value) => isBetween(value, MAX_MS)],
  player: [
    `a seat from 0 to ${MAX_PLAYERS - 1}`,
    (value) => Number.isInteger(value) && isBetween(value, MAX_PLAYERS - 1),
  ],
  kind: [`one of ${KINDS.join(', ')}`, (value) => KINDS.some((kind) => kind === value)],
  units: ['a whole number from 0', (value) => Number.isInteger(value) && isBetween(value, 2 ** 31)],
  x: ['a number or null', isCoordinate],
  y: ['a number or null', isCoordinate],
};

function parseRow(text: string): Record<string, unknown> | undefined {
  try {
    const row = JSON.parse(text);
    return typeof row === 'object' && row !== null && !Array.isArray(row) ? row : undefined;
  } catch {
    return undefined;
  }
}

/** Reads JSON Lines, and returns the rows in time order. */
export function readCommandTrace(file: string): TraceRow[] {
  const rows: TraceRow[] = [];
  for (const [index, text] of readText(file)
    .split(/\r\n?|\n/)
    .entries()) {
    if (text.trim() === '') continue;
    const row = parseRow(text);
    if (!row) throw badLine(file, index + 1, 'expected one JSON object, in UTF-8');
    for (const [name, [wanted, isValid]] of Object.entries(RULES)) {
      if (isValid(row[name])) continue;
      throw badLine(
        file,
        index + 1,
        `${name} must be ${wanted}, not ${JSON.stringify(row[name])?.slice(0, 40) ?? 'missing'}`,
      );
    }
    const { ms, player, kind, units, x = null, y = null } = row;
    rows.push({ ms, player, kind, units, x, y } as TraceRow);
  }
  if (rows.length === 0) throw new LockstepError('bad-file', `${file} holds no commands`);
  return rows.sort((a, b) => a.ms - b.ms);
}
