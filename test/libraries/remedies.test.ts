import { createSimulation, defineGame } from 'lockstep-rts';
import { afterEach, expect, test, vi } from 'vitest';
import { virtualTable } from '../support/table.ts';
import { coded, countingGame, nativeLibrary, thrownBy } from './support.ts';

const gameOf = (keys) =>
  defineGame({ name: 'g', version: '1', commands: {}, init: () => ({}), step() {}, ...keys });
afterEach(() => vi.restoreAllMocks());

async function warningsOf(game, seconds = 10) {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const table = virtualTable({ game });
  const [{ match }] = await table.seat(1);
  table.clock.run(seconds * 1000);
  expect(match.ending).toBeUndefined();
  return warn.mock.calls.flat();
}

test.each([
  [{ [Symbol('entities')]: [] }, /state\.world has the key Symbol\(entities\).*codec/],
  [Object.defineProperty({}, 'size', { get: () => 1, enumerable: true }), /world\.size is a getter/],
  [Object.defineProperty({}, 'id', { value: 1 }), /world\.id is not enumerable/],
  [Object.assign([], { version: 1 }), /world\.version is a field on a collection/],
])('what a snapshot would lose gets one warning in ordinary play: %#', async (world, message) => {
  expect(await warningsOf(gameOf({ init: () => ({ world }) }))).toEqual([expect.stringMatching(message)]);
});

test('a loss that appears later, in one of many objects, is found by a later sample', async () => {
  const init = () => ({ units: Array.from({ length: 300 }, () => ({ hp: 1 })) });
  const step = (state, { turn }) =>
    void (turn === 100 && Object.assign(state.units[137], { [Symbol('tag')]: 1 }));
  expect(await warningsOf(gameOf({ init, step }), 60)).toEqual([expect.stringMatching(/units\[137\]/)]);
});

test('nothing is said of what a codec, a constant or the log covers', async () => {
  const world = { [Symbol('entities')]: [] };
  const init = () => ({ world });
  const codecs = { world: { test: (value) => value === world, save: () => 0, load: () => world } };
  for (const keys of [{ codecs }, { constants: { world } }, { digest: () => 0, snapshots: false }])
    expect(await warningsOf(gameOf({ init, ...keys }))).toEqual([]);
});

const bytes = new Uint8Array(2);
class Secretive {
  #n = 0;
  next = () => this.#n++;
}
test.each([
  [() => {}, /is a function.*constants.*codec.*snapshots: false/],
  [Symbol('s'), /is a symbol.*codec.*snapshots: false/],
  [new (class Unit {})(), /not in the game's classes; list it there.*codec.*constants.*snapshots: false/],
  [new Secretive(), /has #private members.*codec.*constants.*snapshots: false/],
  [new WeakMap(), /a built-in class.*codec.*snapshots: false/],
  [Object.create({ hp: 1 }), /belongs to no class.*codec.*snapshots: false/],
  [new Date(0), /turn number.*codec/],
  [Number.NaN, /is NaN.*codec.*snapshots: false/],
  [[bytes, bytes.subarray(1)], /shares memory.*codec.*snapshots: false/],
  [Promise.resolve(), /load it in prepare/],
])('a refused state names its remedy: %#', (value, message) => {
  const error = thrownBy(() => createSimulation(gameOf({ init: () => ({ value }) }), { players: 1 }));
  expect(error).toMatchObject(coded('bad-state', message));
});

test('a fault in what a codec saved is named by that codec', () => {
  const library = nativeLibrary();
  const game = countingGame({ ...library, codec: { ...library.codec, save: () => ({ think() {} }) } });
  expect(thrownBy(() => createSimulation(game, { players: 1 })).message).toMatch(
    /codecs\.counter\.save\(\)\.think/,
  );
});

test.each([
  [{ constants: 3 }, /constants must be an object/],
  [{ codecs: { world: { save() {}, load() {} } } }, /codecs\.world needs a class as its type, or a test/],
  [{ codecs: { world: { type: Map, save() {} } } }, /codecs\.world needs both save and load/],
  [{ codecs: { world: undefined } }, /codecs\.world needs a class/],
  [{ moduleState: { save() {} } }, /moduleState needs save and load/],
  [{ patchGlobals: true }, /import 'lockstep-rts\/patch-globals'/],
  [{ prepare() {}, constants: { prepared: {} } }, /named prepared/],
])('a definition that cannot work is refused at once: %#', (keys, message) => {
  expect(thrownBy(() => gameOf(keys))).toMatchObject(coded('bad-game', message));
});

const set = { type: Set, save: (items) => [...items], load: (items) => new Set(items) };
test.each([
  [{ codecs: { all: { ...set, type: Object } } }, 'bad-game', /codecs\.all takes any array or object/],
  [{ codecs: { set: { ...set, save: async () => [] } } }, 'codec-failed', /set\.save.*cannot be async/],
])('a codec that cannot work is refused before the first turn: %#', (keys, code, message) => {
  const game = gameOf({ init: () => new Set(), ...keys });
  expect(thrownBy(() => createSimulation(game, { players: 1 }))).toMatchObject(coded(code, message));
});
