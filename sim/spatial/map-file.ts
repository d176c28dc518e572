import { LockstepError } from '../errors.ts';
import { GridMap, MAX_MAP_SIDE } from './grid-map.ts';

const OPEN = '.GS';
const BLOCKED = '@OTW';
const SHOWN_CHARACTERS = 40;

/**
 * Reads the text of a Moving AI `.map` file. `.`, `G` and `S` are open; `@`, `O`, `T` and `W` are blocked.
 * Anything wrong throws a `bad-map` error that names the line.
 */
export function parseMap(text: string): GridMap {
  // Trimming also takes off a byte order mark.
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ number: index + 1, text: line.trim() }))
    .filter((line) => line.text !== '');
  let next = 0;

  function refuse(problem: string): never {
    const number = lines[next]?.number ?? (lines.at(-1)?.number ?? 0) + 1;
    throw new LockstepError('bad-map', `line ${number} of the map: ${problem}`);
  }

  function header(pattern: RegExp, expected: string): string {
    const found = lines[next]?.text;
    const shown = found ? JSON.stringify(found.slice(0, SHOWN_CHARACTERS)) : 'the end of the file';
    return (found?.match(pattern) ?? refuse(`expected "${expected}", not ${shown}`))[1];
  }

  function side(name: string): number {
    const cells = Number(header(new RegExp(`^${name}\\s+(\\d+)$`, 'i'), `${name} N`));
    if (cells < 1 || cells > MAX_MAP_SIDE) refuse(`${name} must be from 1 to ${MAX_MAP_SIDE}, not ${cells}`);
    next++;
    return cells;
  }

  header(/^type\s+octile$/i, 'type octile');
  next++;
  const height = side('height');
  const width = side('width');
  header(/^map$/i, 'map');
  next++;

  const map = new GridMap(width, height);
  for (let y = 0; y < height; y++, next++) {
    const row = lines[next]?.text ?? refuse(`the file ends after ${y} of ${height} rows`);
    if (row.length !== width) refuse(`the row has ${row.length} cells, but the width is ${width}`);
    const stray = row.search(`[^${OPEN}${BLOCKED}]`);
    if (stray >= 0)
      refuse(`cell ${stray + 1} is ${JSON.stringify(row[stray])}, not one of ${OPEN}${BLOCKED}`);
    for (const run of row.matchAll(new RegExp(`[${BLOCKED}]+`, 'g'))) map.block(run.index, y, run[0].length);
  }
  if (next < lines.length) refuse(`there are more rows than the height of ${height}`);
  return map;
}
