import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readCommandTrace } from '../../cli/match/command-trace.ts';
import { readLatencyTrace } from '../../cli/match/latency-trace.ts';

const folder = mkdtempSync(join(tmpdir(), 'traces-'));
afterAll(() => rmSync(folder, { recursive: true }));
const reading = (read, text) => {
  writeFileSync(join(folder, 'trace'), text);
  return read(join(folder, 'trace'));
};

const rows = [
  { ms: 10, player: 1, kind: 'move', units: 3, x: -4.5, y: 2 },
  { ms: 20, player: 0, kind: 'train', units: 1, x: null, y: null },
];
const [first, second] = rows.map((row) => JSON.stringify(row));

test.each([`${first}\n${second}\n`, `\ufeff${first}\r\n\r\n  \r\n${second}`, `${second}\n${first}\n\n`])(
  'command trace %#',
  (text) => {
    expect(reading(readCommandTrace, text)).toEqual(rows);
  },
);

test.each([
  [`${first}\n\n{"ms":`, /line 3: expected one JSON object/],
  [`${first}\n${second.replace('train', 'dance')}`, /line 2: kind must be one of .*"dance"/],
  [first.replace('"player":1', '"player":64'), /line 1: player must be/],
  ['\n', /holds no commands/],
])('bad command trace %#', (text, message) => {
  expect(() => reading(readCommandTrace, text)).toThrow(message);
});

test.each([
  'ms,rtt_ms\n0,50.5\n200,\n400,7\n',
  '\ufeffms,rtt_ms\r\n\r\n0,50.5\r\n200,\r\n,\r\n400,7',
  'ms;rtt_ms\n0;50,5\n200;\n400;7\n',
  'Drive, day one\n"RTT_ms"\t"ms"\n50.5\t0\n\t200\n7\t400\n',
  '0, 50.5\n200,\n400, 7\n',
])('latency trace %#', (text) => {
  expect(reading(readLatencyTrace, text)).toEqual([
    { ms: 0, rttMs: 50.5 },
    { ms: 200, rttMs: null },
    { ms: 400, rttMs: 7 },
  ]);
});

test.each([
  ['ms,rtt_ms\n0,5\n\n50,slow\n', /line 4: rtt_ms must be .*"slow"/],
  ['ms,rtt_ms\n0,5\n50,-1\n', /line 3: rtt_ms/],
  ['ms,rtt_ms\n50,5\n0,5\n', /line 3: ms goes back/],
  ['ms,rtt_ms\n0,50,5\n', /line 2: expected 2 cells/],
  ['ms;rtt_ms\n0;1,234\n', /line 2: rtt_ms/],
  ['ms;rtt_ms\n1.200;4,5\n', /line 2: ms .*"1.200"/],
  ['ms,rtt_ms\n0,#N/A\n', /line 2: rtt_ms/],
  ['time,ping\n0,5\n', /line 1: expected a header/],
  ['ms,rtt_ms\n0,\n', /holds no round trips/],
])('bad latency trace %#', (text, message) => {
  expect(() => reading(readLatencyTrace, text)).toThrow(message);
});
