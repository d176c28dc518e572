// Unlucky timing, odd settings, and members who use the protocol against the others.
import { defineGame, openLobby } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { observe } from '../../engine/playback/observed.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { transferMessage } from '../../engine/protocol/transfers.ts';
import { readSave } from '../../replay/recording/save.ts';
import { hashOf } from '../../sim/hash.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

function repeat(table, everyMs, forMs, job) {
  for (let spentMs = 0; spentMs < forMs; spentMs += everyMs) {
    job();
    table.clock.run(everyMs);
  }
}

test.each([
  ['pausing and resuming', (match) => [match.pause(), match.resume()]],
  ['changing speed', (match) => [match.setSpeed(0.99), match.setSpeed(1)]],
])('%s again and again stops a match no longer than a budget', async (_, annoy) => {
  const table = virtualTable();
  const [victim, pest] = await table.seat(2, { budgetMs: 3000 });
  repeat(table, 20, 20_000, () => annoy(pest.match));
  expect(victim.match.turn).toBeGreaterThan(300);
});

test('a player who holds up a turn is dropped, whatever else it says', async () => {
  const table = virtualTable();
  const [victim, pest] = await table.seat(2, { timeoutMs: 3000 });
  table.clock.run(1000);
  const { bundler, connection } = observe(pest.match).source;
  bundler.tick = (nowMs) => nowMs + 1000;
  repeat(table, 500, 5000, () => connection.send({ kind: 'enter', turn: 0 }));
  expect(victim.heard.turn.flatMap(({ left }) => left)).toEqual([{ player: 1, reason: 'timeout' }]);
});

test('asking for snapshots again and again gets no more than a set rate', async () => {
  const game = defineGame({
    ...ledger,
    step() {},
    init: ({ random }) => Int32Array.from({ length: 40_000 }, () => random.int(0, 2 ** 31 - 1)),
  });
  const table = virtualTable({ game });
  const [donor] = await table.seat(1);
  const { source } = observe((await table.join({ spectator: true })).match);
  let id = 100;
  repeat(table, 300, 10_000, () => {
    id++;
    for (let index = 0; index < 10; index++) {
      source.sendSide(
        0,
        new Uint8Array([0, ...pack(transferMessage, { kind: 'get', id, topic: 'snapshot', turn: 0, index })]),
      );
    }
  });
  expect(donor.match.stats.bytesUpPerSecond).toBeGreaterThan(50_000);
  expect(donor.match.stats.bytesUpPerSecond).toBeLessThan(160_000);
});

test('a late joiner who is refused or gives up does not use up the seat', async () => {
  const table = virtualTable();
  await table.seat(1, { players: 2, vacant: [1], options: 'a' });
  table.clock.run(3000);
  await expect(table.join({ options: 'b' })).rejects.toMatchObject({ code: 'setup-mismatch' });
  table.clock.run(200);
  expect((await table.join()).match.player).toBe(1);
});

test('a voter who is far behind delays a join, and does not fail it', async () => {
  const table = virtualTable();
  const [steady, laggard] = await table.seat(2, {
    players: 3,
    vacant: [2],
    lateness: 'skip',
    timeoutMs: 5000,
  });
  table.clock.run(3000);
  const { source } = observe(laggard.match);
  const { dueAt } = Object.getPrototypeOf(source);
  source.dueAt = (turn) => dueAt.call(source, turn) + 45_000;
  table.clock.run(46_000);
  const late = await table.join();
  table.clock.run(2000);
  expect(commonHashes([steady, late]).size).toBe(1);
});

test('a save made in a reset listener holds the repaired state', async () => {
  const table = virtualTable();
  const [{ match }] = await table.seat(3);
  const hashes = [];
  match.on('reset', () => hashes.push(hashOf(readSave(ledger, match.save()).snapshot), match.hash));
  table.clock.run(1000);
  match.state.sum++;
  table.clock.run(2000);
  expect(hashes).toEqual([expect.any(String), hashes[0]]);
});

test('a skipping match waits while nobody is there', async () => {
  const table = virtualTable();
  const peers = await table.seat(2, { lateness: 'skip' });
  peers[0].match.setSpeed(8);
  table.clock.run(500);
  for (const { machine } of peers) {
    machine.offlineUntilMs = table.clock.now() + 20_000;
    machine.blackhole();
  }
  table.clock.run(25_000);
  expect(peers.map(({ match, heard }) => [match.status.kind, heard.reset])).toEqual([
    ['playing', []],
    ['playing', []],
  ]);
});

test('a delayed spectator can join a slowed match', async () => {
  const table = virtualTable();
  const [{ match }] = await table.seat(1, { spectatorDelayMs: 10_000 });
  table.clock.run(15_000);
  match.setSpeed(0.25);
  expect((await table.join({ spectator: true })).match.turn).toBeLessThanOrEqual(match.turn - 198);
});

test('a short timeout lets a slow link start', async () => {
  expect(await virtualTable({ link: { rttMs: 1600 } }).seat(2, { timeoutMs: 1000 })).toHaveLength(2);
});

async function lobbyOfTwo() {
  const table = virtualTable();
  const open = async (own) => {
    const machine = table.network.machine({ rttMs: 40 });
    const lobby = await table.clock.until(
      openLobby(ledger, { transport: table.network.transport(machine), room: 'r', ...own }),
    );
    return { machine, lobby };
  };
  const members = [await open({ options: 'a', seed: 5 }), await open()];
  table.clock.run(500);
  return { table, members };
}

test('a lobby outlasts broken links, with its owner, profiles and readiness', async () => {
  const { table, members } = await lobbyOfTwo();
  const [owner, guest] = members.map(({ lobby }) => lobby);
  guest.setProfile({ data: 'blue' });
  guest.setReady();
  table.clock.run(500);
  members[0].machine.offlineUntilMs = table.clock.now() + 1500;
  for (const { machine } of members) machine.cut();
  table.clock.run(4000);
  owner.start();
  const match = await table.clock.until(guest.match);
  expect(match.setup).toMatchObject({ seed: 5, options: 'a', playerData: [null, 'blue'] });
  match.on('end', () => {});
  expect((await table.join({ players: 2, secret: match.secret })).match.player).toBe(1);
});

test('an owner who leaves while changing options leaves the earlier ones', async () => {
  const { table, members } = await lobbyOfTwo();
  const [owner, guest] = members.map(({ lobby }) => lobby);
  owner.setOptions('b');
  owner.leave();
  table.clock.run(500);
  guest.start();
  expect((await table.clock.until(guest.match)).setup.options).toBe('a');
});
