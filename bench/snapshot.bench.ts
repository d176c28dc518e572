import xxhash from 'xxhash-wasm';
import { defineGame } from '../sim/game.ts';
import type { Random } from '../sim/numbers/random.ts';
import { Table } from '../sim/state/table.ts';
import { specFor, World } from '../sim/world.ts';
import { type Row, race } from './measure.ts';

const ROWS = 10_000;
const COLUMNS = Array.from({ length: 16 }, (_, index) => `c${index}`);
const { h64, h64Raw } = await xxhash();

function worldOf<State>(init: (random: Random) => State): [World, State] {
  const game = defineGame({
    name: 'bench',
    version: '1',
    commands: {},
    init: ({ random }) => init(random),
    step() {},
  });
  const world = new World(game, specFor({ players: 2 }));
  return [world, world.state as State];
}

function row(what: string, ours: number, against: string, theirs: number, most?: number): Row {
  const goal =
    most === undefined
      ? {}
      : { target: `at most ${most}×`, met: ours <= most * theirs, charted: !what.startsWith('the same') };
  return { what, unit: 'ms', ours, against, theirs, ...goal };
}

function tableRows(): Row[] {
  const [world, table] = worldOf((random) => {
    const units = new Table(Object.fromEntries(COLUMNS.map((name) => [name, 'int32' as const])));
    while (units.size < ROWS)
      units.add(Object.fromEntries(COLUMNS.map((name) => [name, random.int(0, 1 << 24)])));
    return units;
  });
  world.updateHash();
  const sameSize = world.bytes.slice(0, ROWS * COLUMNS.length * 4);
  const objects = Array.from(table.ids.subarray(0, ROWS), (id) => table.get(id));
  const [ours, floor] = race([() => world.updateHash(), () => h64Raw(sameSize)], {
    rounds: 101,
    calls: 20,
  });
  const [json] = race([() => h64(JSON.stringify(objects))], { rounds: 11 });
  const what = 'snapshot and hash, 10,000 rows × 16 columns';
  return [
    row(what, ours, 'xxhash-wasm alone on 640 kB', floor, 1.5),
    row(what, ours, 'JSON and a hash', json),
  ];
}

function objectRows(count: number, timing: { rounds: number; calls: number }): Row[] {
  const unit = (id: number, random: Random) => ({
    id,
    kind: random.pick(['archer', 'knight', 'worker']),
    x: random.int(0, 1 << 24),
    y: random.int(0, 1 << 24),
    hp: random.int(1, 100),
    speed: random.int(1, 40) / 8,
    alive: random.chance(0.9),
    target: random.chance(0.5) ? random.int(0, count) : null,
  });
  const [world, units] = worldOf((random) => Array.from({ length: count }, (_, id) => unit(id, random)));
  // The encoder is quickest when it meets the objects that it met last time, so two harder cases are shown too.
  const shifted = () => {
    units.push({ ...(units.shift() as (typeof units)[number]) });
    world.updateHash();
  };
  const [rebuilt, copies] = worldOf(() => units.map((each) => ({ ...each })));
  const replaced = () => {
    for (let index = 0; index < count; index++) copies[index] = { ...copies[index] };
    rebuilt.updateHash();
  };
  const [steady, shifting, json] = race(
    [() => world.updateHash(), shifted, () => h64(JSON.stringify(units))],
    timing,
  );
  const [replacing, jsonAgain] = race([replaced, () => h64(JSON.stringify(copies))], timing);
  return [
    row(`snapshot and hash, ${count.toLocaleString('en')} objects`, steady, 'JSON and a hash', json, 0.3),
    row('the same, with all changing places each turn', shifting, 'JSON and a hash', json, 0.8),
    row(
      'the same, with all replaced by copies each turn, copying included',
      replacing,
      'JSON and a hash',
      jsonAgain,
    ),
  ];
}

export default (): Row[] => [
  ...tableRows(),
  ...objectRows(1000, { rounds: 61, calls: 10 }),
  ...objectRows(100_000, { rounds: 21, calls: 1 }),
];
