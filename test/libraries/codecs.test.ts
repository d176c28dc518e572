import { createSimulation, defineGame } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { virtualTable } from '../support/table.ts';
import { coded, countingGame, nativeLibrary, thrownBy } from './support.ts';

const start = (game) => createSimulation(game, { players: 1 });
const fails = () => {
  throw new Error('out of memory');
};

test('an object that is held twice, or as a key, is saved once and stays one object', () => {
  const library = nativeLibrary();
  const init = () => {
    const counter = new library.Counter(5);
    return { counter, list: [counter], keyed: new Map([[counter, 1]]), set: new Set([0, counter, 2]) };
  };
  const simulation = start(countingGame(library, { init }));
  const { hash } = simulation;
  simulation.restore(simulation.snapshot());
  const { counter, list, keyed, set } = simulation.state;
  expect([...library.live]).toHaveLength(1);
  expect(counter.total).toBe(5);
  for (const each of [list[0], [...keyed.keys()][0], [...set][1]]) expect(each).toBe(counter);
  expect(simulation.hash).toBe(hash);
});

test('what save returns shares objects with the state, and may hold the objects of other codecs', () => {
  const library = nativeLibrary();
  const BAG = Symbol('bag');
  const bag = {
    test: (value) => BAG in value,
    save: (value) => value[BAG],
    load: (items) => ({ [BAG]: items }),
  };
  const init = () => {
    const hero = { hp: 3 };
    return { hero, bag: { [BAG]: [hero, new library.Counter(7)] } };
  };
  const simulation = start(countingGame(library, { init, codecs: { bag, counter: library.codec } }));
  simulation.restore(simulation.snapshot());
  const [hero, counter] = simulation.state.bag[BAG];
  expect(hero).toBe(simulation.state.hero);
  expect(counter.total).toBe(7);
  expect(library.live.size).toBe(1);
  simulation.dispose();
  expect(library.live.size).toBe(0);
});

test('a snapshot that is cut short changes nothing, and makes no object', () => {
  const library = nativeLibrary();
  const simulation = start(countingGame(library));
  const snapshot = simulation.snapshot();
  for (let length = 0; length < snapshot.length; length++)
    expect(thrownBy(() => simulation.restore(snapshot.subarray(0, length))).code).toBe('malformed');
  expect(library.made()).toBe(1);
  expect(simulation.snapshot()).toEqual(snapshot);
});

test('a load that fails halfway frees what it made, and keeps the old state', () => {
  const library = nativeLibrary();
  const codec = { ...library.codec, load: (total) => (total === 2 ? fails() : new library.Counter(total)) };
  const init = () => [1, 2].map((total) => new library.Counter(total));
  const simulation = start(countingGame({ ...library, codec }, { init }));
  const error = thrownBy(() => simulation.restore(simulation.snapshot()));
  expect(error).toMatchObject(coded('codec-failed', /codecs\.counter\.load failed: out of memory/));
  expect([...library.live]).toEqual(simulation.state);
});

test('no turn runs after dispose, and a second dispose does nothing', () => {
  const library = nativeLibrary();
  const simulation = start(countingGame(library));
  simulation.step();
  const { hash } = simulation;
  simulation.dispose();
  simulation.dispose();
  expect(library.live.size).toBe(0);
  expect(simulation.hash).toBe(hash);
  expect(thrownBy(() => simulation.step()).code).toBe('closed');
});

test('a state that is refused at the start is freed', () => {
  const library = nativeLibrary();
  const init = () => ({ counter: new library.Counter(), think() {} });
  expect(thrownBy(() => start(countingGame(library, { init }))).code).toBe('bad-state');
  expect(library.live.size).toBe(0);
});

test('a save that throws stops that peer alone, with the name and the cause', async () => {
  const table = virtualTable({ game: countingGame(nativeLibrary()) });
  const library = nativeLibrary();
  let isBroken = false;
  const codec = { ...library.codec, save: (counter) => (isBroken ? fails() : counter.total) };
  const [good, bad] = await table.clock.until(
    Promise.all([table.enter({ players: 2 }), table.enter({ game: countingGame({ ...library, codec }) })]),
  );
  isBroken = true;
  table.clock.run(3000);
  expect(bad.match.ending.error).toMatchObject(
    coded('codec-failed', /codecs\.counter\.save failed: out of memory/),
  );
  expect(bad.match.ending.error.cause).toBeDefined();
  expect(good.match.turn).toBeGreaterThan(40);
});

test('a load that throws rejects the joiner at once, with the name and the cause', async () => {
  const table = virtualTable({ game: countingGame(nativeLibrary()) });
  await table.seat(2);
  table.clock.run(20_000);
  const library = nativeLibrary();
  const game = countingGame({ ...library, codec: { ...library.codec, load: fails } });
  await expect(table.join({ game, spectator: true })).rejects.toMatchObject(
    coded('codec-failed', /codecs\.counter\.load failed: out of memory/),
  );
  expect(table.clock.now()).toBeLessThan(21_500);
});

test('each match has its own module state, which is saved, and the page keeps its own', () => {
  const library = { nextId: 10 };
  const game = defineGame({
    name: 'ids',
    version: '1',
    commands: {},
    moduleState: { save: () => library.nextId, load: (id) => Object.assign(library, { nextId: id }) },
    cache: () => library.nextId++,
    init: () => [library.nextId++],
    step: (ids) => void ids.push(library.nextId++),
  });
  library.nextId = 500;
  const [first, second, restored] = [start(game), start(game), start(game)];
  for (const each of [first, second, first]) each.step();
  restored.restore(first.snapshot());
  for (const each of [first, restored]) each.step();
  expect([first.state, second.state]).toEqual([
    [10, 11, 12, 13],
    [10, 11],
  ]);
  expect(restored.hash).toBe(first.hash);
  expect(library.nextId).toBe(500);
});

test.each([
  ['replaces the object', (library) => [() => library.ids, (ids) => Object.assign(library, { ids })]],
  ['writes into the object', (library) => [() => library.ids, (ids) => Object.assign(library.ids, ids)]],
  [
    'writes into a part of it',
    (library) => [() => ({ ...library }), ({ ids }) => Object.assign(library.ids, ids)],
  ],
])('module state stays apart for each match, the cache and the page if load %s', (_, methodsFor) => {
  const ofThePage = { next: 1 };
  const library = { ids: ofThePage };
  const [save, load] = methodsFor(library);
  const game = defineGame({
    name: 'ids',
    version: '1',
    commands: {},
    moduleState: { save, load },
    cache: () => library.ids.next++,
    init: () => [library.ids.next++],
    step: (ids) => void ids.push(library.ids.next++),
  });
  const [first, second] = [start(game), start(game)];
  for (const each of [first, second, first, second]) each.step();
  for (const { state } of [first, second]) expect(state).toEqual([1, 2, 3]);
  expect(library.ids).toBe(ofThePage);
  expect(ofThePage.next).toBe(1);
});
