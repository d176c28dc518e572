import { readFileSync } from 'node:fs';
import { build } from 'vite';
import { expect, test } from 'vitest';
import { replayInfo } from '../../exports/replay.ts';
import {
  checksumRecords,
  concat,
  endRecord,
  startRecords,
  turnRecords,
} from '../../replay/format/records.ts';
import { createSimulation } from '../../sim/simulation.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { Table } from '../../sim/state/table.ts';

const page = readFileSync('docs/replay-format.md', 'utf8');
const vector = (name) =>
  Uint8Array.from(page.split(`hex ${name}`)[1].split('`')[0].match(/\w\w/g), (pair) =>
    Number.parseInt(pair, 16),
  );

test('the documented file', () => {
  const seating = { seed: 0, players: 1, vacant: [], playerData: [null], options: encodeValue(undefined) };
  const written = concat([
    startRecords({ game: 'g', version: '1', turnMs: 50, commands: {}, ...seating }),
    turnRecords(0, [new Uint8Array(0), new Uint8Array(0), Uint8Array.of(0, 1, 7)]),
    checksumRecords(0, [0x11223344]),
    endRecord(3, 'stopped'),
  ]);
  expect(written).toEqual(vector('file'));
  expect(replayInfo(vector('file'))).toMatchObject({ status: 'complete', lastTurn: 3, commands: 1 });
});

test('the documented snapshot and values', () => {
  const simulation = createSimulation(
    { name: 'g', version: '1', commands: {}, init: () => 7, step() {} },
    { players: 1 },
  );
  expect(simulation.snapshot()).toEqual(vector('snapshot'));
  expect(page).toContain(simulation.hash);
  expect(encodeValue({ a: [1, -2], b: 'é' })).toEqual(vector('value'));
  const table = new Table({ hp: 'int16' });
  const [first] = [5, 7].map((hp) => table.add({ hp }));
  table.remove(first);
  expect(encodeValue(table)).toEqual(vector('table'));
});

test('replays bundle for browsers, with no module of Node', async () => {
  const [{ output }] = await build({
    configFile: false,
    logLevel: 'silent',
    build: { write: false, lib: { entry: 'exports/replay.ts', formats: ['es'] } },
  });
  expect(output[0].exports).toContain('openReplay');
  expect(output[0].moduleIds.filter((id) => /node:|browser-external/.test(id))).toEqual([]);
});
