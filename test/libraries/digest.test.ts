import { createSimulation, joinView, predict, referee } from 'lockstep-rts';
import { openReplay, record } from 'lockstep-rts/replay';
import { expect, test } from 'vitest';
import { table as refereeTable } from '../referee/table.ts';
import { commonHashes, virtualTable } from '../support/table.ts';
import { coded, countingGame, digest, KINDS, nativeLibrary, thrownBy } from './support.ts';

const gameWith = (keys) => countingGame(nativeLibrary(), keys);
const logOnly = KINDS['no snapshots'];

test('the state is saved only every two seconds', () => {
  const library = nativeLibrary();
  const saved = [];
  const save = (counter) => {
    saved.push(turn);
    return counter.total;
  };
  let turn = 0;
  const game = countingGame({ ...library, codec: { ...library.codec, save } }, { digest });
  const simulation = createSimulation(game, { players: 1 });
  for (turn = 1; turn <= 100; turn++) simulation.step();
  expect(saved).toEqual([0, 40, 80]);
});

test('a constant digest still covers the turn, the seats and the generator', () => {
  const hashOf = ({ seed = 0, turns = 1, left = [] }) => {
    const simulation = createSimulation(gameWith({ digest: () => 0 }), { players: 2, seed });
    for (let turn = 0; turn < turns; turn++) simulation.step([], { left });
    return simulation.hash;
  };
  const variants = [{}, { seed: 1 }, { turns: 2 }, { left: [{ player: 1, reason: 'left' }] }];
  expect(new Set(variants.map(hashOf)).size).toBe(4);
});

test.each([
  ['in the digest at once', 'gold', (turn) => turn + 1, '(digest).gold'],
  ['outside it at the next whole hash', 'unseen', () => 40, 'unseen'],
])('a difference is named %s', async (_, key, turnFor, path) => {
  const table = virtualTable({ game: gameWith({ digest }) });
  const peers = await table.seat(3);
  table.clock.run(1000);
  peers[2].match.state[key] += 5;
  const turn = turnFor(peers[2].match.turn);
  table.clock.run(8000);
  expect(peers[0].heard.desync).toMatchObject([{ turn, odd: [2], differences: [{ path }] }]);
  expect(peers[2].match.state[key]).toBe(0);
  expect(commonHashes(peers).size).toBe(1);
});

test('a joiner does not take a state that is wrong outside the digest', async () => {
  for (const spoilt of [0, 1, 2]) {
    const table = virtualTable({ game: gameWith({ digest }) });
    const peers = await table.seat(3);
    table.clock.run(2300);
    peers[spoilt].match.state.unseen = 9;
    const watcher = await table.join({ spectator: true });
    expect(watcher.match.state.unseen).toBe(0);
  }
});

test('without snapshots the state may hold anything, and a joiner hears how far it has come', async () => {
  const init = () => {
    let total = 0;
    const add = (amount) => {
      total += amount;
    };
    return {
      gold: 0,
      weak: new WeakMap(),
      counter: {
        add,
        [Symbol.iterator]: 1,
        get total() {
          return total;
        },
      },
    };
  };
  const table = virtualTable({ game: gameWith({ ...logOnly, init }) });
  const peers = await table.seat(2);
  peers[0].match.send({ type: 'add', n: 5 });
  table.clock.run(120_000);
  const progress = [];
  const machine = table.network.machine({ rttMs: 40 });
  const plain = gameWith({ ...logOnly, init });
  const step = (state, context) => {
    machine.spend(1);
    plain.step(state, context);
  };
  const onProgress = (fraction) => progress.push(fraction);
  const watcher = await table.join({ game: { ...plain, step }, spectator: true, onProgress }, machine);
  expect(watcher.match.state.gold).toBe(5);
  table.clock.run(5000);
  expect(watcher.heard.turn[0].turn).toBeGreaterThan(2390);
  expect(commonHashes([...peers, watcher]).size).toBe(1);
  expect(progress.length).toBeGreaterThan(1);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect(progress.at(-1)).toBe(1);
});

test('without snapshots the room holds the log, so both players may reload', async () => {
  const table = virtualTable({ game: gameWith(logOnly) });
  const before = await table.seat(2);
  before[0].match.send({ type: 'add', n: 5 });
  table.clock.run(180_000);
  for (const { machine } of before) machine.crash();
  const after = await table.clock.until(
    Promise.all(before.map(({ match }) => table.enter({ secret: match.secret }))),
  );
  table.clock.run(5000);
  expect(after.map(({ match }) => [match.state.gold, match.turn > 3650])).toEqual([
    [5, true],
    [5, true],
  ]);
  expect(commonHashes(after).size).toBe(1);
});

test('without snapshots a seek back runs the log again, with progress', async () => {
  const game = gameWith(logOnly);
  const table = virtualTable({ game });
  const [{ match, heard }] = await table.seat(1);
  const recording = record(match);
  table.clock.run(20_000);
  const replay = openReplay(game, recording.bytes());
  replay.seek(300);
  const progress = [];
  replay.seek(200, (fraction) => progress.push(fraction));
  expect(replay.hash).toBe(heard.turn[199].hash);
  expect([progress[0] < 0.1, progress.at(-1)]).toEqual([true, 1]);
});

test.each([
  [{ digest: (state) => [state.counter] }, 'bad-state', /digest\[0\] is .*Counter.*not plain data/],
  [{ digest: () => ({ think() {} }) }, 'bad-state', /digest\.think is a function/],
  [{ digest() {} }, 'bad-state', /digest returns nothing/],
  [{ digest: (state) => state.missing.x }, 'bad-state', /digest threw/],
  [{ digest: async () => 1 }, 'bad-state', /digest returns a promise/],
  [{ digest: [] }, 'bad-game', /digest must be a function/],
  [{ snapshots: false }, 'bad-game', /needs a digest/],
])('a game that cannot be hashed is refused before its first turn: %#', (keys, code, message) => {
  expect(thrownBy(() => createSimulation(gameWith(keys), { players: 1 }))).toMatchObject(
    coded(code, message),
  );
});

test('prediction is refused without snapshots, and a thin room without a view', async () => {
  const game = gameWith(logOnly);
  const { network, clock, matches } = await refereeTable(game, { referee: referee(game) });
  expect(thrownBy(() => predict(matches[0]))).toMatchObject(coded('bad-game', /snapshots: false/));
  const joining = joinView(game, { transport: network.transport(), room: 'thin', players: 1 });
  await expect(clock.until(joining)).rejects.toMatchObject(coded('bad-game', /view/));
});

test('a peer that hashes in another way is refused, and told how', async () => {
  const table = virtualTable({ game: gameWith({ digest }) });
  await table.seat(1);
  await expect(table.join({ game: gameWith({}), spectator: true })).rejects.toMatchObject(
    coded('setup-mismatch', /with digest/),
  );
});

test('without snapshots, a joiner whose timers are slow still compares its checksums', async () => {
  const table = virtualTable({ game: gameWith(logOnly), link: { rttMs: 300 } });
  await table.seat(2);
  table.clock.run(3000);
  const machine = table.network.machine({ rttMs: 20 });
  const after = machine.after.bind(machine);
  machine.after = (delayMs, callback) => after(Math.max(delayMs, 500), callback);
  const watcher = await table.join({ spectator: true }, machine);
  table.clock.run(2000);
  watcher.match.state.gold++;
  table.clock.run(3000);
  expect(watcher.heard.desync).toHaveLength(1);
});
