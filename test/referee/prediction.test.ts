import fc from 'fast-check';
import { expect, test } from 'vitest';
import { field, predict, referee } from '../../exports/index.ts';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import { heard, table, walkers } from './table.ts';

const runs = { seed: 9, numRuns: 15 };
const walk = (by) => ({ type: 'walk', by });

test('with prediction on or off, hashes, effects and traffic are the same', () => {
  const bot = ({ random }) => (random.chance(0.3) ? [{ type: 'hide', value: random.int(0, 99) }] : []);
  fc.assert(
    fc.property(fc.nat(), fc.nat(600), fc.constantFrom('wait', 'skip'), (seed, rttMs, lateness) => {
      let ahead = 0;
      const play = (predicts) => {
        const effects = [];
        const onMatch = (match) => {
          effects.push(heard(match, 'effect'));
          const prediction = predicts && predict(match);
          if (prediction) match.on('turn', ({ turn }) => (ahead += prediction.turn - turn));
        };
        const links = { rttMs, jitterMs: 30, loss: 0.02 };
        return [
          virtualMatch(walkers, { players: 3, turns: 100, seed, lateness, links, bot, onMatch }),
          effects,
        ];
      };
      expect(play(true)).toEqual(play(false));
      expect(ahead).toBeGreaterThan(250);
    }),
    runs,
  );
});

test('when nobody else acts, the prediction is the later confirmed state', async () => {
  const script = fc.array(fc.tuple(fc.nat(120), fc.integer({ min: -100, max: 100 }), fc.boolean()), {
    minLength: 5,
  });
  await fc.assert(
    fc.asyncProperty(fc.nat(1500), script, fc.boolean(), async (rttMs, steps, refereed) => {
      const { clock, matches } = await table(walkers, {
        rttMs,
        referee: refereed ? referee(walkers) : undefined,
      });
      const [match] = matches;
      clock.run(3000);
      const prediction = predict(match);
      const predicted = new Map();
      const confirmed = new Map();
      match.on('turn', ({ turn }) => confirmed.set(turn, structuredClone(match.state)));
      for (const [waitMs, by, hides] of steps) {
        clock.run(waitMs);
        match.send(hides ? { type: 'hide', value: by + 100 } : walk(by));
        predicted.set(prediction.turn, structuredClone(prediction.state));
        expect(prediction.fallback).toBeUndefined();
      }
      clock.run(3000);
      for (const [turn, state] of predicted) expect(confirmed.get(turn)).toEqual(state);
    }),
    { ...runs, numRuns: 40 },
  );
});

test.each([0, 200, 2000])('input shows at once at a round trip of %i ms', async (rttMs) => {
  const { clock, matches } = await table(walkers, { rttMs });
  clock.run(5000);
  const prediction = predict(matches[0]);
  expect(prediction.state.places).toEqual([0, 0]);
  matches[0].send(walk(3));
  expect([prediction.state.places, matches[0].state.places]).toEqual([
    [3, 0],
    [0, 0],
  ]);
});

test('it steps once a turn while its guess holds, and rewinds for what others do', async () => {
  const caches = new Set();
  const game = {
    ...walkers,
    step: (state, context) => caches.add(context.cache) && walkers.step(state, context),
  };
  const { clock, matches } = await table(game, { rttMs: 400 });
  clock.run(2000);
  const prediction = predict(matches[0]);
  matches[0].on('turn', () => prediction.state);
  matches[0].send(walk(1));
  clock.run(50);
  expect(caches.size).toBe(3);
  const own = [...caches][2];
  // Reading the prediction brings it up to date, so that comes first.
  const [turn, steps] = [prediction.turn, own.steps];
  clock.run(2000);
  expect(prediction.turn - turn).toBe(own.steps - steps);
  matches[1].send(walk(5));
  clock.run(1000);
  expect(prediction.state.places).toEqual([1, 5]);
  matches[1].leave();
  clock.run(1000);
  const [seated, at] = [prediction.state.seated, prediction.turn];
  clock.run(1000, () => matches[0].turn === at);
  expect(matches[0].state.seated).toBe(seated);
});

test('turn and alpha move on together, without a jump', async () => {
  const { clock, matches } = await table(walkers, { rttMs: 230 });
  clock.run(3000);
  const prediction = predict(matches[0]);
  for (let frame = 0; frame < 100; frame++) {
    const before = prediction.turn + prediction.alpha;
    clock.run(10);
    expect(prediction.turn + prediction.alpha - before).toBeCloseTo(0.2, 1);
  }
});

test('past its depth it runs as far as it may, and says so', async () => {
  const { clock, matches } = await table(walkers, { rttMs: 500 });
  clock.run(2000);
  const prediction = predict(matches[0], { maxTurns: 4 });
  matches[0].send(walk(3));
  expect([prediction.fallback, prediction.turn - matches[0].turn, prediction.state.places[0]]).toEqual([
    'depth',
    4,
    0,
  ]);
  clock.run(1000, () => prediction.state.places[0] === 3);
  expect(matches[0].state.places[0]).toBe(0);
  prediction.stop();
  expect([prediction.state === matches[0].state, prediction.fallback]).toEqual([true, undefined]);
});

test('past its time it stops, says so, and recovers once the rules are cheap again', async () => {
  let spend = () => {};
  const game = { ...walkers, step: (state, context) => walkers.step(state, context) ?? spend() };
  const { clock, matches, machines } = await table(game, { rttMs: 500 });
  clock.run(2000);
  const prediction = predict(matches[0], { budgetMs: 10 });
  for (let round = 0; round < 5; round++) {
    matches[0].send(walk(1));
    matches[1].send(walk(1));
    const startedAtMs = machines[0].now();
    spend = () => machines[0].spend(3);
    expect([prediction.fallback, prediction.fallback]).toEqual(['time', 'time']);
    spend = () => {};
    expect(machines[0].now() - startedAtMs).toBeLessThanOrEqual(13);
    clock.run(600);
  }
  clock.run(6000);
  expect(prediction.fallback).toBeUndefined();
});

test('rules that throw on a wrong guess cost only the prediction', async () => {
  const step = (state, context) => {
    walkers.step(state, context);
    if (state.places[0] > state.places[1]) throw new Error('overtaken');
  };
  const { clock, matches } = await table({ ...walkers, step }, { rttMs: 300 });
  clock.run(2000);
  const prediction = predict(matches[0]);
  for (const match of matches) match.send(walk(2));
  expect([prediction.fallback, prediction.state === matches[0].state]).toEqual(['error', true]);
  clock.run(1000);
  expect([prediction.fallback, prediction.state.places, matches[0].ending]).toEqual([
    undefined,
    [2, 2],
    undefined,
  ]);
});

test('rules that change a command they are given do not spoil its next replay', async () => {
  const step = (state, { commands }) => {
    for (const { player, lists } of commands) state.places[player] += lists[0].pop() ?? 0;
  };
  const game = { ...walkers, commands: { add: { lists: field.list(field.list(field.int())) } }, step };
  const { clock, matches } = await table(game, { rttMs: 300 });
  clock.run(2000);
  const prediction = predict(matches[0]);
  for (const total of [2, 4, 6]) {
    matches[0].send({ type: 'add', lists: [[1, 2]] });
    expect(prediction.state.places[0]).toBe(total);
  }
});

test('a predicted win ends nothing until it is confirmed', async () => {
  const { clock, matches } = await table(walkers, { rttMs: 300 });
  clock.run(2000);
  const prediction = predict(matches[0]);
  matches[0].send({ type: 'win' });
  const { turn } = prediction;
  clock.run(200);
  expect([prediction.turn, prediction.fallback, matches[0].ending]).toEqual([turn, undefined, undefined]);
  clock.run(2000);
  expect(matches[0].ending).toMatchObject({ reason: 'finished', turn });
  expect(prediction.state).toBe(matches[0].state);
});
