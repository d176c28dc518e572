import { defineGame, field } from 'lockstep-rts';
import { checkDeterminism } from 'lockstep-rts/testing';
import Matter from 'matter-js';
import { expect, test } from 'vitest';
import { flawOfComparator } from '../../testkit/check/comparators.ts';
import { DAYS } from '../../testkit/check/sources.ts';

const QUICK = { seed: 1, runs: 1, turns: 5 };
const gameOf = (step, rest = {}) =>
  defineGame({ name: 'g', version: '1', commands: {}, init: () => ({ x: 0 }), step, ...rest });
const failureOf = (game, options = {}) =>
  checkDeterminism(game, { ...QUICK, ...options }).catch((thrown) => thrown.failure);

test('there is a seat for each item of playerData', async () => {
  const invariant = (_, { setup }) => setup.players.length !== 3;
  expect(
    await failureOf(
      gameOf(() => {}),
      { playerData: [1, 2, 3], invariant },
    ),
  ).toMatchObject({ match: { players: 3 } });
});

test('the false days have every month and every day of the week', () => {
  const count = (field) => new Set(DAYS.map((day) => new Date(day)[field]())).size;
  expect([count('getUTCMonth'), count('getUTCDay')]).toEqual([12, 7]);
});

test('a pass says what only the command can find', async () => {
  const { notChecked } = await checkDeterminism(
    gameOf(() => {}),
    QUICK,
  );
  expect(notChecked.join('\n')).toMatch(/set once.*as it loads.*\*\*.*lockstep-rts check FILE --engines/s);
});

test.each([
  ['is false', async () => false, 'the invariant returned false'],
  ['rejects', () => Promise.reject(new Error('too poor')), 'the invariant threw: too poor'],
])('an async invariant that %s fails the check', async (_, invariant, what) => {
  expect(
    await failureOf(
      gameOf(() => {}),
      { invariant },
    ),
  ).toMatchObject({ kind: 'invariant', what });
});

test('a call in a dependency gets advice that its user can follow, and can be allowed', async () => {
  const game = gameOf((state) => {
    state.x = Matter.Vector.rotate({ x: 1, y: 0 }, 1).x;
  });
  const { kind, dependency, advice } = await failureOf(game);
  expect({ kind, dependency }).toEqual({ kind: 'host-math', dependency: 'matter-js' });
  expect(advice).toMatch(/from \S+detectors\.test\.ts:\d+.*Set patchGlobals: true/s);
  expect(advice).not.toMatch(/Use (fx|math)\./);
  const allowing = (kinds) => ({ ...QUICK, allow: { 'matter-js': kinds } });
  await expect(checkDeterminism(game, allowing(['host-math']))).resolves.toMatchObject({ turns: 5 });
  await expect(checkDeterminism(game, allowing(['clock']))).rejects.toThrow('matter-js calls Math.cos');
  await expect(checkDeterminism(game, allowing('maths'))).rejects.toThrow(
    'allow must give each package a list',
  );
});

test('a field is named after more turns than the check keeps states of', async () => {
  const game = gameOf(
    (state, { turn, cache }) => {
      if (turn === 19) cache.seen = 1;
      if (turn === 20) state.x = cache.seen;
    },
    {
      commands: { wait: { turns: field.int(0, 1) } },
      init: () => ({ x: 0, land: new Uint8Array(2 ** 20) }),
      cache: () => ({ seen: 0 }),
    },
  );
  expect(await failureOf(game, { turns: 30 })).toMatchObject({ turn: 20, path: 'x', values: ['1', '0'] });
});

const units = (count) =>
  Array.from({ length: count }, (_, id) => ({ id, hp: (id * 7) % 5, x: (id * 37) % 101 }));

test.each([
  ['a boolean', (a, b) => a.hp > b.hp, /returns (true|false)/],
  ['1 or 0', (a, b) => (a.hp > b.hp ? 1 : 0), /contradicts/],
  ['no tie', (a, b) => (a.hp > b.hp ? 1 : -1), /contradicts/],
  ['ties within a margin', (a, b) => (Math.abs(a.x - b.x) < 30 ? 0 : a.x - b.x), /contradicts/],
  ['NaN for some items', (a, b) => (a.hp && b.hp ? a.x - b.x : Number.NaN), /contradicts/],
  ['one operand', (a) => a.hp - 2, /contradicts/],
])('a comparator of %s is flawed, in a short list and in a long one', (_, compare, says) => {
  for (const count of [12, 500]) expect(flawOfComparator(units(count).sort(compare), compare)).toMatch(says);
});

test.each([
  ['ties', (a, b) => a.hp - b.hp],
  ['nothing but ties', () => 0],
  ['no tie, where no two items are alike', (a, b) => (a.id > b.id ? -1 : 1)],
])('a comparator with %s is sound', (_, compare) => {
  for (const count of [12, 500])
    expect(flawOfComparator(units(count).sort(compare), compare)).toBeUndefined();
});
