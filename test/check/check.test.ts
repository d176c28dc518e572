import fc from 'fast-check';
import { createSimulation, defineGame, field, fx, Table } from 'lockstep-rts';
import { arbitraryTurns, checkDeterminism } from 'lockstep-rts/testing';
import { expect, test, vi } from 'vitest';
import { commandCodec } from '../../sim/commands/codec.ts';
import { comparePeers } from '../../testkit/check/peers.ts';
import { fleets, miners } from './correct.ts';

const quick = { seed: 1, runs: 2, turns: 40 };
const gameOf = (step, rest = {}) =>
  defineGame({
    name: 'test',
    version: '1',
    commands: { add: { n: field.int(0, 99) } },
    init: () => ({ sum: 0 }),
    step,
    ...rest,
  });
const adder = gameOf((state, { commands }) => {
  for (const { n } of commands) state.sum += n;
});
const failureOf = (game, options) =>
  checkDeterminism(game, { ...quick, ...options }).catch((error) => error.failure ?? error);

test.each([fleets, miners])(
  'two simulations of $name fed the same random commands stay identical',
  (game) => {
    const identical = (turns, seed) => {
      const [first, second] = [0, 1].map(() => createSimulation(game, { players: 3, seed }));
      return turns.every((commands) => {
        first.step(commands);
        second.step(commands);
        return first.hash === second.hash;
      });
    };
    fc.assert(fc.property(arbitraryTurns(game, { players: 3, turns: 50 }), fc.nat(), identical), {
      seed: 1,
      numRuns: 30,
    });
  },
);

test('every guard is gone after each call, even one that throws, and bots may use what rules may not', async () => {
  const current = () => [
    Math.random,
    Math.sin,
    Date,
    Date.now,
    performance.now,
    setTimeout,
    ''.localeCompare,
    console.log,
    fx.mul,
    Table.prototype.reserve,
  ];
  const before = current();
  const bot = () => {
    expect(current()).toEqual(before);
    return [{ type: 'add', n: Math.floor(Math.random() * 9) }];
  };
  const crashing = gameOf((_state, { turn }) => {
    if (turn === 5) throw new Error('boom');
  });
  expect(await failureOf(crashing, { bot })).toMatchObject({ kind: 'exception', turn: 5 });
  expect(current()).toEqual(before);
});

test('logging from the rules is no fault, though a console reads the clock', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => Date.now());
  await checkDeterminism(
    gameOf(() => console.log('hello')),
    quick,
  );
  expect(log).toHaveBeenCalled();
  log.mockRestore();
});

test("an invariant's failure is shrunk to the least that breaks it", async () => {
  const failure = await failureOf(adder, { invariant: (state) => state.sum < 150 });
  expect(failure).toMatchObject({ kind: 'invariant', turn: 1 });
  expect(failure.match.acts.reduce((sum, act) => sum + act.does.n, 0)).toBe(150);
  const thrown = await failureOf(adder, { invariant: (state) => expect(state.sum).toBe(0) });
  expect(thrown).toMatchObject({
    what: expect.stringContaining('expected 1 to be'),
    at: expect.stringContaining('check.test.ts'),
  });
});

test("a bot's commands reach what random ones do not, and are rerun without the bot", async () => {
  const vault = gameOf(
    (state, { commands }) => {
      if (commands.some(({ code }) => code === state.code)) state.prize = Math.random();
    },
    { commands: { open: { code: field.int() } }, init: ({ random }) => ({ code: random.int(1e6, 1e9) }) },
  );
  await checkDeterminism(vault, quick);
  const { rerun, match } = await failureOf(vault, {
    bot: ({ state }) => [{ type: 'open', code: state.code }],
  });
  expect(match.acts).toHaveLength(1);
  expect(await failureOf(vault, { rerun })).toMatchObject({ kind: 'random', turn: 1 });
});

test('a rerun passes once the game is mended', async () => {
  const { rerun } = await failureOf(adder, { invariant: (state) => state.sum < 5 });
  expect(await checkDeterminism(adder, { rerun })).toMatchObject({ runs: 1, turns: 1, commands: 1 });
});

test('a cache that is right when always kept and when always dropped is caught by the late joiner', async () => {
  const game = gameOf(
    (state, { cache, turn }) => {
      cache.since ??= turn;
      state.sum = cache.since === 1 || cache.since === turn ? 0 : 1;
    },
    { cache: () => ({}) },
  );
  expect(await failureOf(game)).toMatchObject({
    kind: 'cache',
    what: expect.stringContaining('a peer that joins'),
  });
});

test('a command that is only safe when it lands at once fails on the network', async () => {
  const game = gameOf((_state, { commands, turn }) => {
    if (commands.some(({ n }) => n !== turn)) throw new Error('stale');
  });
  const failure = await failureOf(game, { bot: ({ turn }) => [{ type: 'add', n: turn + 1 }] });
  expect(failure).toMatchObject({ kind: 'network', what: expect.stringContaining('stale') });
  expect(await failureOf(game, { rerun: failure.rerun })).toMatchObject({ kind: 'network' });
});

test('peers that disagree are reported with the turn, the path and both values', async () => {
  let calls = 0;
  const game = gameOf((state, { turn }) => {
    if (turn === 7) state.sum = ++calls;
  });
  const fault = await comparePeers(
    { game, codec: commandCodec(game.commands) },
    { seed: 1, players: 2, turns: 30, acts: [] },
  );
  expect(fault).toMatchObject({ kind: 'network', turn: 7, path: 'sum' });
  expect(fault.values.toSorted()).toEqual(['1', '2']);
});

test('options, seats and what they chose reach every playing, and one seed gives one check', async () => {
  const game = gameOf((state, { setup }) => {
    state.sum += setup.options.bonus + setup.playerData[2].team;
  });
  const options = { ...quick, players: 3, options: { bonus: 1 }, playerData: [{}, {}, { team: 1 }] };
  const summary = await checkDeterminism(game, options);
  expect(summary).toMatchObject({ seed: 1, runs: 2, turns: 80 });
  expect(await checkDeterminism(game, options)).toEqual(summary);
});

test.each([
  [{ runs: 0 }, 'runs must be a whole number'],
  [{ players: 65 }, 'players must be'],
  [{ rerun: 'rAAAA' }, 'rerun must be the whole text'],
  [{ options: () => {} }, 'bad options'],
  [{ bot: () => [{ type: 'add', n: 100 }] }, 'add.n must be'],
  [{ bot: ({ state }) => void state.sum++ }, 'the bot or the invariant changed sum'],
])('misuse is not blamed on the game (%#)', async (options, message) => {
  const error = await failureOf(adder, options);
  expect(error.message).toContain(message);
  expect(error.code).not.toBe('check-failed');
});
