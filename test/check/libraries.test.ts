import 'lockstep-rts/patch-globals';
import { defineGame, field } from 'lockstep-rts';
import { checkDeterminism, virtualMatch } from 'lockstep-rts/testing';
import { expect, test } from 'vitest';

const gameOf = (rest) =>
  defineGame({
    name: 'test',
    version: '1',
    commands: { add: { n: field.int(1, 99) } },
    init: () => ({ sum: 0 }),
    step(state, { commands }) {
      for (const { n } of commands) state.sum += n;
    },
    ...rest,
  });
const check = (rest) => checkDeterminism(gameOf(rest), { seed: 1, runs: 4, turns: 60 });
const failureOf = (rest) => check(rest).catch((error) => error.failure ?? error);

/** A library whose worlds must each be freed once, and cannot be used afterwards. */
function physics(codec = {}) {
  const frees = [];
  class Space {
    #x;
    #id = frees.push(0) - 1;
    constructor(x = 0) {
      this.#x = x;
    }
    move(by) {
      if (frees[this.#id] > 0) throw new Error('used after it was freed');
      this.#x += by;
      return this.#x;
    }
    free() {
      frees[this.#id]++;
    }
  }
  const space = {
    type: Space,
    save: (it) => it.move(0),
    load: (x) => new Space(x),
    dispose: (it) => it.free(),
  };
  const rules = {
    codecs: { space: { ...space, ...(typeof codec === 'function' ? codec(Space) : codec) } },
    cache: () => new Space(),
    init: () => ({ space: new Space() }),
    step(state, { commands }) {
      for (const { n } of commands) state.space.move(n);
    },
  };
  return { frees, rules };
}
const digest = (state) => [state.space.move(0)];

test.each([{}, { digest }, { digest, snapshots: false }])(
  'a game with a codec passes, and each of its worlds is freed once (%#)',
  async (rest) => {
    const { frees, rules } = physics();
    await check({ ...rules, ...rest });
    virtualMatch(gameOf({ ...rules, ...rest }), { turns: 20 });
    expect(frees.length).toBeGreaterThan(20);
    expect(new Set(frees)).toEqual(new Set([1]));
  },
);

test('a load that does not give back what was saved is named, and a failing check frees its worlds', async () => {
  const { frees, rules } = physics((Space) => ({ load: (x) => new Space(x % 50) }));
  expect(await failureOf(rules)).toMatchObject({
    kind: 'codec',
    what: expect.stringContaining('saved again'),
  });
  expect(new Set(frees)).toEqual(new Set([1]));
});

test.each(['save', 'load', 'dispose'])("a codec's %s that throws is named with its line", async (method) => {
  const { rules } = physics({
    [method]() {
      throw new Error('boom');
    },
  });
  expect(await failureOf(rules)).toMatchObject({
    kind: 'codec',
    what: `codecs.space.${method} failed: boom`,
    at: expect.stringContaining('libraries.test.ts'),
  });
});

test('a save or a digest that changes the state is caught', async () => {
  expect(await failureOf(physics({ save: (it) => it.move(1) }).rules)).toMatchObject({ kind: 'codec' });
  const tidying = {
    init: () => ({ list: [] }),
    step: (state, { turn }) => void state.list.push(-turn, state.list[0] ?? 0),
    digest: (state) => state.list.sort((a, b) => a - b),
  };
  expect(await failureOf(tidying)).toMatchObject({ kind: 'digest' });
  const sorting = { ...tidying, step: (state, { turn }) => void state.list.push(-turn) };
  expect(await failureOf(sorting)).toMatchObject({ kind: 'digest', turn: 2, path: 'list[0]' });
  expect(await failureOf({ digest: () => [() => {}] })).toMatchObject({ kind: 'digest', turn: 0 });
});

test.each([true, false])('what a digest omits is compared too (snapshots: %s)', async (snapshots) => {
  let nextId = 0;
  const rules = {
    snapshots,
    digest: (state) => [state.sum],
    step: (state) => {
      state.id = nextId++;
    },
  };
  expect(await failureOf(rules)).toMatchObject({ kind: 'module-state', path: 'id' });
  await check({ ...rules, moduleState: { save: () => nextId, load: (id) => (nextId = id) } });
});

test('the state may point into constants, and a write to one is named', async () => {
  const kinds = { archer: { range: 5 } };
  const rules = { constants: { kinds }, init: () => ({ kind: kinds.archer, sum: 0 }) };
  await check({
    ...rules,
    step: (state) => {
      state.sum += Number(state.kind === kinds.archer);
    },
  });
  expect(
    await failureOf({
      ...rules,
      step: (state) => {
        state.kind.range = 6;
      },
    }),
  ).toMatchObject({
    kind: 'constant-write',
    what: expect.stringContaining('kinds.archer.range changed from 5 to 6'),
  });
});

test('prepare is awaited, and must load the same each time', async () => {
  await check({
    prepare: async ({ seed }) => ({ tiles: [seed, 2] }),
    init: ({ prepared }) => ({ tiles: prepared.tiles, sum: 0 }),
    step: (state, { setup }) => {
      state.sum += setup.prepared.tiles[1];
    },
  });
  expect(await failureOf({ prepare: async () => ({ tiles: [Math.random()] }) })).toMatchObject({
    kind: 'prepare',
    path: 'prepared.tiles',
  });
  expect(await failureOf({ prepare: () => Promise.reject(new Error('no map')) })).toMatchObject({
    kind: 'prepare',
    what: "test's prepare failed: no map",
  });
});

test('patchGlobals excuses what it patches, where it patches it', async () => {
  const step = (state) => {
    state.sum += Math.sin(Math.random()) + Date.now() + performance.now() + new Date().getUTCSeconds();
  };
  await check({ patchGlobals: true, step });
  expect(await failureOf({ step })).toMatchObject({ kind: 'random' });
  expect(await failureOf({ patchGlobals: true, cache: () => Math.random() })).toMatchObject({
    kind: 'random',
  });
  expect(await failureOf({ patchGlobals: true, step: () => void crypto.randomUUID() })).toMatchObject({
    kind: 'random',
  });
});
