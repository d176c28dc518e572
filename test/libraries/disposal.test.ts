import { createSimulation, defineGame, predict } from 'lockstep-rts';
import { expect, test, vi } from 'vitest';
import { virtualTable } from '../support/table.ts';
import { coded, countingGame, KINDS, nativeLibrary, thrownBy } from './support.ts';

const start = (game) => createSimulation(game, { players: 1 });
const gameOf = (keys) => defineGame({ name: 'g', version: '1', commands: {}, step() {}, ...keys });

test.each(Object.entries(KINDS))(
  'with %s, an object that points at a registry of all others frees none of them',
  (_, keys) => {
    const library = nativeLibrary();
    class Counter extends library.Counter {
      registry = library.live;
    }
    const codec = { ...library.codec, load: (total) => new Counter(total) };
    const game = countingGame({ Counter, codec }, keys);
    const ofThePage = new Counter();
    const [first, second] = [start(game), start(game)];
    for (const each of [first, second]) each.step();
    first.restore(second.snapshot());
    for (const each of [first, second]) each.step();
    expect(first.hash).toBe(second.hash);
    first.dispose();
    second.step();
    second.dispose();
    expect([...library.live]).toEqual([ofThePage]);
  },
);

test('a codec with an empty dispose keeps the search out of an object that points at a registry', () => {
  const library = nativeLibrary();
  class Query {
    registry = library.live;
  }
  const codecs = { counter: library.codec, query: { type: Query, dispose() {} } };
  const cache = () => ({ scratch: new library.Counter(), query: new Query() });
  const ofThePage = new library.Counter();
  const simulation = start(countingGame(library, { codecs, cache }));
  simulation.step();
  simulation.dispose();
  expect([...library.live]).toEqual([ofThePage]);
});

test('a part that a codec does not save is left to its dispose, though it is in a plain field', () => {
  const { Counter, codec, live } = nativeLibrary();
  class Solver {
    scratch = new Counter();
  }
  const solver = { type: Solver, save: () => 0, load: () => new Solver(), dispose: (s) => s.scratch.free() };
  const simulation = start(gameOf({ codecs: { solver, codec }, init: () => new Solver() }));
  simulation.restore(simulation.snapshot());
  simulation.dispose();
  expect(live.size).toBe(0);
});

test('without snapshots nothing is saved, and what a codec without dispose holds is still freed', () => {
  const { Counter, codec, live } = nativeLibrary();
  const save = vi.fn();
  const codecs = { list: { type: Set, save, load() {} }, codec: { ...codec, save } };
  start(
    gameOf({ codecs, init: () => new Set([new Counter()]), digest: () => 0, snapshots: false }),
  ).dispose();
  expect(live.size).toBe(0);
  expect(save).not.toHaveBeenCalled();
});

test('an object that a pool hands out again is freed again', () => {
  const pool = [];
  let made = 0;
  class Pooled {
    number = made++;
  }
  const take = () => pool.pop() ?? new Pooled();
  const codecs = { pooled: { type: Pooled, save: () => 0, load: take, dispose: (each) => pool.push(each) } };
  const simulation = start(gameOf({ codecs, init: take, cache: take }));
  for (let turn = 0; turn < 10; turn++) {
    simulation.step();
    for (const _ of [1, 2]) simulation.restore(simulation.snapshot());
  }
  simulation.dispose();
  expect(pool.map(({ number }) => number).sort()).toEqual([0, 1, 2]);
  expect(made).toBe(3);
});

test("a prediction's cache that points at states which were rewound frees none of them again", async () => {
  const library = nativeLibrary();
  const step = ({ counter }, { cache }) => void cache.add(counter);
  const table = virtualTable({
    game: countingGame(library, { cache: () => new Set(), step }),
    link: { rttMs: 150 },
  });
  const [a, b] = await table.seat(2);
  const prediction = predict(a.match, { budgetMs: 60_000 });
  for (let frame = 0; frame < 30; frame++) {
    b.match.send({ type: 'add', n: 0 });
    table.clock.run(60);
    expect(prediction.state.counter.total).toBe(0);
  }
  expect(library.made()).toBeGreaterThan(10);
  for (const { match } of [a, b]) match.dispose();
  expect(library.live.size).toBe(0);
});

test('a dispose that throws is named, and the other objects are still freed', () => {
  const { Counter, codec, live } = nativeLibrary();
  const dispose = (counter) => (counter.total === 1 ? counter.missing() : counter.free());
  const init = () => [1, 2, 3].map((total) => new Counter(total));
  const simulation = start(gameOf({ codecs: { counter: { ...codec, dispose } }, init }));
  expect(thrownBy(() => simulation.dispose())).toMatchObject(
    coded('codec-failed', /counter\.dispose failed/),
  );
  expect([...live].map(({ total }) => total)).toEqual([1]);
});

test('an object whose save is bytes is not saved merely to be freed', () => {
  const { Counter, codec } = nativeLibrary();
  const save = vi.fn(() => new Uint8Array(8));
  const codecs = { counter: { ...codec, save, load: () => new Counter() } };
  const simulation = start(gameOf({ codecs, init: () => new Counter() }));
  const snapshot = simulation.snapshot();
  save.mockClear();
  simulation.restore(snapshot);
  simulation.dispose();
  expect(save).not.toHaveBeenCalled();
});
