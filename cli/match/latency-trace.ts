import { CsvError, type Info, parse } from 'csv-parse/sync';
import { LockstepError } from '../../sim/errors.ts';
import type { TraceSample } from '../../testkit/network/virtual-path.ts';
import { badLine, readText } from '../support/text-file.ts';

const COLUMNS = ['ms', 'rtt_ms'];
const MAX_RTT_MS = 600_000;

function rowsOf(file: string): { record: string[]; info: Info }[] {
  const text = readText(file);
  // The header says how cells are split, so that a decimal comma is never taken for a delimiter.
  const delimiter = /ms"? *([,;\t])/i.exec(text)?.[1] ?? /[;\t]/.exec(text)?.[0] ?? ',';
  const options = { delimiter, record_delimiter: ['\r\n', '\n', '\r'], trim: true, info: true };
  try {
    const rows = parse(text, {
      ...options,
      comment: '#',
      comment_no_infix: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    });
    return rows as unknown as { record: string[]; info: Info }[];
  } catch (error) {
    throw error instanceof CsvError ? badLine(file, Number(error.lines), 'this is not CSV in UTF-8') : error;
  }
}

/** Reads a CSV file with the columns `ms` and `rtt_ms`. An empty round trip is a lost packet. */
export function readLatencyTrace(file: string): TraceSample[] {
  const rows = rowsOf(file);
  const placesIn = (record: string[]): number[] =>
    COLUMNS.map((name) => record.findIndex((cell) => cell.toLowerCase().replace(/[ -]/, '_') === name));
  const headerAt = rows.findIndex(({ record }) => !placesIn(record).includes(-1));
  if (headerAt < 0 && /^\D/.test(rows[0]?.record[0] ?? '')) {
    throw badLine(file, rows[0].info.lines, `expected a header with the columns ${COLUMNS.join(' and ')}`);
  }
  // 1,234 may be a thousand or one and a bit; so may 1.234, in a file that has decimal commas.
  const ambiguous = rows.some(({ record }) => record.some((cell) => /^\d+,\d+$/.test(cell)))
    ? /[.,]\d{3}$/
    : /,\d{3}$/;
  const header = rows[headerAt]?.record ?? COLUMNS;
  const places = placesIn(header);
  const samples: TraceSample[] = [];
  for (const { record, info } of rows.slice(headerAt + 1)) {
    if (record.slice(header.length).some(Boolean))
      throw badLine(file, info.lines, `expected ${header.length} cells, not ${record.length}`);
    const [ms, rttMs] = places.map((place, column) => {
      const cell = record[place];
      if (cell === '' && column === 1) return null;
      const isPlain = /^\d+([.,]\d*)?(e[+-]?\d+)?$/i.test(cell) && !ambiguous.test(cell);
      const value = isPlain ? Number(cell.replace(',', '.')) : Number.NaN;
      if (value <= (column === 1 ? MAX_RTT_MS : Number.MAX_SAFE_INTEGER)) return value;
      const found = cell === undefined ? 'missing' : JSON.stringify(cell.slice(0, 40));
      throw badLine(
        file,
        info.lines,
        `${COLUMNS[column]} must be a plain number of milliseconds, such as 46.5, not ${found}`,
      );
    }) as [number, number | null];
    if (ms < (samples.at(-1)?.ms ?? 0)) throw badLine(file, info.lines, `ms goes back in time, to ${ms}`);
    samples.push({ ms, rttMs });
  }
  if (samples.every(({ rttMs }) => rttMs === null))
    throw new LockstepError('bad-file', `${file} holds no round trips`);
  return samples;
}
