import { createSimulation, defineGame } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { commonHashes, virtualTable } from '../support/table.ts';
import * as namespace from './support.ts';
import { coded, thrownBy } from './support.ts';

const kindsOf = (hp = 40) => ({ archer: { hp, think: (unit) => unit.x++ }, wall: { hp: 900 } });
const gameOf = (kinds, keys = {}) =>
  defineGame({
    name: 'kinds',
    version: '1',
    commands: {},
    constants: { kinds },
    init: () => ({ units: [] }),
    step(state) {
      state.units.push({ kind: kinds.archer, think: kinds.archer.think, x: 0 });
      for (const unit of state.units.slice(-3)) if (unit.kind === kinds.archer) unit.think(unit);
    },
    ...keys,
  });
const holding = (constants, value) =>
  createSimulation(gameOf({}, { constants, init: () => ({ value }), step() {} }), { players: 1 });

test('objects and functions keep their identity through a restore', () => {
  const kinds = kindsOf();
  const [stayed, restored] = [0, 1].map(() => createSimulation(gameOf(kinds), { players: 2 }));
  stayed.step();
  restored.restore(stayed.snapshot());
  expect(restored.state.units[0].kind).toBe(kinds.archer);
  expect(restored.state.units[0].think).toBe(kinds.archer.think);
  for (const each of [stayed, restored]) each.step();
  expect(restored.hash).toBe(stayed.hash);
});

test('a module namespace, map keys, set items and typed arrays can be pointed into', () => {
  const [key, item, grid] = [{}, {}, new Uint8Array(4)];
  const value = [namespace, namespace.KINDS['a digest'], key, item, grid];
  const simulation = holding({ namespace, map: new Map([[key, 1]]), set: new Set([item]), grid }, value);
  simulation.restore(simulation.snapshot());
  for (const [at, each] of value.entries()) expect(simulation.state.value[at]).toBe(each);
});

test('a class among the constants needs no listing', () => {
  class Tower {
    level = 2;
  }
  const simulation = holding({ classes: { Tower } }, new Tower());
  simulation.restore(simulation.snapshot());
  expect(simulation.state.value).toStrictEqual(new Tower());
});

test("a class's static objects and the constants object itself keep their identity", () => {
  class Archer {
    static stats = { hp: 40 };
    shoot() {}
  }
  const constants = { Archer };
  const simulation = holding(constants, [Archer.stats, constants]);
  simulation.restore(simulation.snapshot());
  expect(simulation.state.value[0]).toBe(Archer.stats);
  expect(simulation.state.value[1]).toBe(constants);
});

test("a class's static counter may change, as module state does", () => {
  class Archer {
    static nextId = 0;
    id = Archer.nextId++;
  }
  const simulation = holding({ Archer }, new Archer());
  expect(new Archer().id).toBe(1);
  expect(() => simulation.step()).not.toThrow();
});

test('a getter that throws is named by its holder', () => {
  const kinds = Object.defineProperty({}, 'late', { get: () => kinds.not.yet, enumerable: true });
  expect(thrownBy(() => holding({ kinds }, 0))).toMatchObject(coded('bad-game', /constant kinds threw/));
});

test('the size of a constant adds nothing to a snapshot', () => {
  const sizeWith = (length) => {
    const map = Array.from({ length }, (_, height) => ({ height }));
    return holding({ map }, map).snapshot().length;
  };
  expect(sizeWith(10_000)).toBe(sizeWith(1));
});

test('the order of keys, which bundlers change, is no difference', () => {
  const shared = {};
  expect(holding({ a: shared, b: shared }, shared).hash).toBe(holding({ b: shared, a: shared }, shared).hash);
});

test('a reload does not end a match of two', async () => {
  const table = virtualTable({ game: gameOf(kindsOf()) });
  const [a, b] = await table.seat(2);
  table.clock.run(2000);
  const reloaded = await table.join({ game: gameOf(kindsOf()), secret: b.match.secret });
  table.clock.run(3000);
  expect(reloaded.match.turn).toBeGreaterThan(80);
  expect(a.heard.desync).toEqual([]);
  expect(commonHashes([a, reloaded]).size).toBe(1);
});

test.each([
  ['a value', kindsOf(41), /kinds\.archer differs/],
  ['an added kind', { ...kindsOf(), knight: {} }, /kinds differs/],
])('a peer whose constants differ by %s is refused, and told which', async (_, kinds, message) => {
  const table = virtualTable({ game: gameOf(kindsOf()) });
  await table.seat(1, { players: 2, vacant: [1] });
  await expect(table.join({ game: gameOf(kinds) })).rejects.toMatchObject(coded('setup-mismatch', message));
});

const longList = (last) => [...Array(9999).fill(0), last];
test.each([
  ['a number', 1, 2],
  ['a number and its text', 1, '1'],
  ['a buffer', new Uint8Array([1]).buffer, new Uint8Array([2]).buffer],
  ['a date', new Date(1), new Date(2)],
  ['a pattern', /a/, /b/],
  ['the end of a long list', longList(1), longList(2)],
  ['the start of a long list', longList(1).reverse(), longList(2).reverse()],
  ['NaN and undefined', [Number.NaN], [undefined]],
])('a constant at the top that differs is named: %s', async (_, ours, theirs) => {
  const gameWith = (value) => gameOf(kindsOf(), { constants: { value }, step() {} });
  const table = virtualTable({ game: gameWith(ours) });
  await table.seat(1, { players: 2, vacant: [1] });
  await expect(table.join({ game: gameWith(theirs) })).rejects.toMatchObject(
    coded('setup-mismatch', /: value differs/),
  );
});

test('a write to a field of the constants object itself is named', () => {
  const settings = { speed: 1 };
  const simulation = holding(settings, 0);
  settings.speed = 2;
  expect(thrownBy(() => simulation.step()).message).toMatch(/constant speed changed from 1 to 2/);
});

test.each([0, 1023, 1024, 99_999, 100_000])('a write to item %i of a long list is found in time', (at) => {
  const heights = Array(100_000).fill(0);
  const simulation = holding({ heights }, 0);
  for (let turn = 0; turn < 100; turn++) simulation.step();
  heights[at] = 1;
  const error = thrownBy(() => {
    for (let turn = 0; turn < 512; turn++) simulation.step();
  });
  expect(error).toMatchObject(coded('constant-written', `heights\\[${at}\\]`));
});

test.each([
  [(kinds) => new Uint8Array(kinds.buffer).fill(1), /kinds\.buffer changed/],
  [(kinds) => kinds.archer.hp--, /kinds\.archer\.hp changed from 40 to 39/],
  [(kinds) => Object.assign(kinds.wall, { open: true }), /kinds\.wall\.open was added/],
  [(kinds) => delete kinds.wall.hp, /kinds\.wall\.hp was removed/],
  [(kinds) => kinds.grid.fill(1, 3), /kinds\.grid changed/],
  [(kinds) => kinds.costs.set('bow', 3), /kinds\.costs\.get\("bow"\) changed from 2 to 3/],
])('a write to a constant is named: %#', (write, message) => {
  const kinds = {
    ...kindsOf(),
    grid: new Uint8Array(9),
    buffer: new ArrayBuffer(9),
    costs: new Map([['bow', 2]]),
  };
  const simulation = createSimulation(gameOf(kinds, { step: () => void write(kinds) }), { players: 1 });
  expect(thrownBy(() => simulation.step())).toMatchObject(coded('constant-written', message));
});

test('a write to one of many constants is found within 512 turns', () => {
  const tiles = Array.from({ length: 50_000 }, () => ({ height: 0 }));
  const simulation = holding({ tiles }, 0);
  tiles[49_999].height = 1;
  const error = thrownBy(() => {
    for (let turn = 0; turn < 512; turn++) simulation.step();
  });
  expect(error).toMatchObject(coded('constant-written', /tiles\[49999\]\.height/));
});

test('a desync report names the constants that two peers point at', async () => {
  const kinds = kindsOf();
  const table = virtualTable({ game: gameOf(kinds) });
  const [a, b] = await table.seat(3);
  table.clock.run(500);
  b.match.state.units[0].kind = kinds.wall;
  table.clock.run(3000);
  expect(a.heard.desync[0].message).toMatch(/units\[0\]\.kind.*kinds\.wall.*kinds\.archer/);
});
