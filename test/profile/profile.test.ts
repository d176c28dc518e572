import { defineGame, Table } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { profile } from '../../sim/profile/profile.ts';
import { finish, specFor, World } from '../../sim/world.ts';

const many = (length, item) => Array.from({ length }, (_, index) => item(index));
const rows = (cost) => [cost, ...cost.children.flatMap(rows)];
const pathsOf = (cost) => Object.fromEntries(rows(cost).map((each) => [each.path, each]));
const remediesOf = ({ remedies }) => remedies.map(({ kind, path }) => (path ? `${kind} ${path}` : kind));

/** Profiles on a clock that moves only when the game spends time. `slow(ms)` is an object that takes time to encode. */
function run(keysOf, turns = 20) {
  let nowMs = 0;
  const spend = (ms) => {
    nowMs += ms;
  };
  const slow = (ms) => ({
    get field() {
      spend(ms);
      return 1;
    },
  });
  const game = defineGame({ name: 'g', version: '1', commands: {}, step() {}, ...keysOf({ spend, slow }) });
  const world = finish(World.open(game, specFor({ players: 1 })));
  const nextInput = () => ({ commands: [], joined: [], left: [] });
  return { ...finish(profile(world, turns, { nextInput, now: () => nowMs })), world };
}

describe('a turn is split', () => {
  test('into the rules and the snapshot, without the first turns', () => {
    const result = run(({ spend, slow }) => ({
      init: () => slow(2),
      step: (_, { turn }) => spend({ 1: 500, 7: 21 }[turn] ?? 3),
    }));
    expect(result).toMatchObject({
      turns: 20,
      medianMs: { rules: 3, snapshot: 2, digest: 0 },
      meanMs: { rules: 4, snapshot: 2 },
      slowest: { turn: 7, ms: 23 },
    });
  });

  test('and the digest, beside which a snapshot is rare', () => {
    const result = run(({ spend, slow }) => ({ init: () => slow(9), digest: () => [spend(0.25)] }), 100);
    expect(result).toMatchObject({ medianMs: { snapshot: 0, digest: 0.25 }, meanMs: { snapshot: 18 / 90 } });
  });

  test('also when the rules end the match at once', () => {
    const result = run(({ spend }) => ({ init: () => ({}), step: (_, { end }) => end(spend(1)) }));
    expect(result).toMatchObject({ turns: 1, meanMs: { rules: 1 }, state: { isUnchanged: false } });
  });
});

describe('paths', () => {
  test('are heavy by time or by bytes, the slowest first, and light ones are left out', () => {
    const { state, world } = run(({ slow }) => ({
      init: () => ({ gold: 1, fog: new Uint8Array(50_000), ai: slow(4) }),
    }));
    expect(state.children).toMatchObject([
      { path: 'state.ai', ms: 4 },
      { path: 'state.fog', ms: 0, bytes: 50_004 },
    ]);
    expect(world.snapshot().length - state.bytes).toSatisfy((header) => header > 0 && header < 50);
  });

  test.each([
    ['an array', (units) => units],
    ['a set', (units) => new Set(units)],
    ['a map', (units) => new Map(units.entries())],
    ['an object with ids for keys', (units) => ({ ...units })],
    ['an object with many names', (units) => Object.fromEntries(units.map((unit, id) => [`u${id}`, unit]))],
  ])('join the items of %s', (_, hold) => {
    const { state } = run(() => ({
      init: () => ({ units: hold(many(100, () => ({ hp: 1, route: many(98, () => 7) }))) }),
    }));
    expect(Object.keys(pathsOf(state))).toEqual(['state', 'state.units', 'state.units[*].route']);
    expect(pathsOf(state)['state.units[*].route']).toMatchObject({
      bytes: 10_002,
      objects: 100,
      items: 9800,
    });
  });

  test('count a shared object once, and the setup and constants not at all', () => {
    const KINDS = { archer: { sprite: new Uint8Array(9000) } };
    const { state } = run(() => ({
      constants: { KINDS },
      options: () => ({ map: new Uint8Array(9000) }),
      init({ options }) {
        const whole = { map: options.map, fog: new Uint8Array(9000) };
        return Object.assign(whole, {
          units: many(200, () => ({ whole, fog: whole.fog, kind: KINDS.archer })),
        });
      },
    }));
    expect(state.children).toMatchObject([
      { path: 'state.fog', bytes: 9003 },
      { path: 'state.units', objects: 201, bytes: expect.toSatisfy((bytes) => bytes < 2000) },
    ]);
  });

  test.each([
    ['fields', (next) => ({ next })],
    ['lists', (next) => [next]],
    ['maps as keys', (next) => new Map([[next, 1]])],
  ])('stay few and short in a long chain of %s', (_, link) => {
    const { state } = run(
      () => ({ init: () => many(3000, () => 0).reduce(link, { end: 'x'.repeat(9000) }) }),
      1,
    );
    expect(state.objects).toBe(3001);
    expect(rows(state).length).toBeLessThan(8);
    expect(Math.max(...rows(state).map(({ path }) => path.length))).toBeLessThan(100);
  });

  test('are only those of the digest in a game without snapshots', () => {
    const result = run(() => ({
      init: () => ({ closure() {} }),
      digest: () => ({ x: new Int32Array(100) }),
      snapshots: false,
    }));
    expect([result.state, result.digest.children[0].path]).toEqual([undefined, 'digest.x']);
  });

  test('are measured without changing the match', () => {
    let nextId = 0;
    const keys = () => ({
      moduleState: { save: () => nextId, load: (id) => (nextId = id) },
      init: () => [],
      step: (ids, { random }) => ids.push(nextId++, random.int(0, 99)),
      digest: (ids) => [ids, nextId++],
    });
    const { world } = run(keys);
    const plain = new World(world.game, world.spec);
    while (plain.turn < 20) plain.step({ commands: [], joined: [], left: [] });
    expect([world.state, nextId]).toEqual([plain.state, 0]);
  });
});

describe('the remedy', () => {
  const herd = (slow) => [slow(2), ...many(1500, (x) => ({ x }))];
  const slowHerd = (slow) => many(1500, () => Object.assign(slow(1 / 512), { x: 0 }));
  class Physics {
    time = 0;
  }
  const physics = (spend, ms) => ({
    codecs: { physics: { type: Physics, save: ({ time }) => [time, spend(ms)], load: () => new Physics() } },
    init: () => ({ world: new Physics() }),
    step: ({ world }) => world.time++,
  });
  const cases = [
    ['a cheap game', [], () => ({ init: () => many(1500, (x) => ({ x })) })],
    [
      'one disturbed turn',
      [],
      ({ spend }) => ({ init: () => 0, step: (_, { turn }) => turn === 9 && spend(100) }),
    ],
    ['slow rules', ['rules'], ({ spend, slow }) => ({ init: () => slow(1), step: () => spend(20) })],
    [
      'rules with slow turns',
      ['rules'],
      ({ spend }) => ({ init: () => 0, step: (_, { turn }) => turn % 4 || spend(90) }),
    ],
    [
      'a map that stays',
      ['constants state.tiles', 'digest'],
      ({ slow }) => ({ init: () => ({ tiles: herd(slow) }) }),
    ],
    [
      'a large map that is quick to encode',
      ['constants state.map'],
      () => ({ init: () => ({ map: new Uint8Array(2e6) }) }),
    ],
    [
      'objects that change, if only back and forth',
      ['table state.world.sheep', 'digest'],
      ({ slow }) => ({
        init: () => ({ world: { sheep: slowHerd(slow) } }),
        step: ({ world }, { turn }) => (world.sheep[5].x = turn % 2),
      }),
    ],
    [
      'objects that are copied',
      ['in-place state.sheep', 'digest'],
      ({ slow }) => ({
        init: () => ({ sheep: herd(slow) }),
        step: (state) => (state.sheep = state.sheep.map((each) => ('x' in each ? { x: each.x + 1 } : each))),
      }),
    ],
    [
      'a log that grows',
      ['trim state.log'],
      () => ({ init: () => ({ log: [] }), step: ({ log }) => log.push(...many(100, () => 'x'.repeat(600))) }),
    ],
    [
      'a table',
      ['digest'],
      ({ slow }) => ({
        init: () => Object.assign(slow(2), { units: new Table({ x: 'int32' }) }),
        step: ({ units }) => units.add({ x: 1 }),
      }),
    ],
    ['a slow codec', ['digest state.world'], ({ spend }) => physics(spend, 3)],
    [
      'the same with a digest',
      [],
      ({ spend }) => ({ ...physics(spend, 3), digest: ({ world }) => world.time }),
    ],
    [
      'a very slow one',
      ['no-snapshots'],
      ({ spend }) => ({ ...physics(spend, 30), digest: ({ world }) => world.time }),
    ],
    ['a slow digest', ['typed-digest digest'], ({ slow }) => ({ init: () => 0, digest: () => herd(slow) })],
  ];

  test.each(cases)('for %s is %j', (_, remedies, keys) => {
    expect(remediesOf(run(keys))).toEqual(remedies);
  });
});
