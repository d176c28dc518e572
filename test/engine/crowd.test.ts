import { defineGame, openLobby } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { ledger } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

/** With this much data, three spectators fill the list. */
const data = 'x'.repeat(1000);
const limits = { spectators: 150 };
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

async function crowded(count, options = {}) {
  const table = virtualTable({ limits });
  const players = await table.seat(2, options);
  table.clock.run(3000);
  const bytesBefore = players[0].match.stats.bytesDown;
  const spectators = await table.clock.until(
    times(count, (index) => table.enter({ spectator: true, name: `fan ${index}`, data })),
  );
  table.clock.run(2000);
  const fan = spectators.find(({ match }) => match.members.at(-1).id > 255);
  return { ...table, players, spectators, fan, bytesBefore };
}

test('a crowd is counted, follows the match, and costs a player next to nothing', async () => {
  const { players, spectators, bytesBefore, join, clock, fan } = await crowded(150);
  const [{ match }] = players;
  expect(match.stats.bytesDown - bytesBefore).toBeLessThan(6000);
  expect([match.members.length, match.spectatorCount]).toEqual([5, 150]);
  expect([fan.match.members.length, fan.match.spectatorCount]).toEqual([6, 150]);
  expect(fan.match.members.at(-1)).toMatchObject({ spectator: true, data, connected: true });
  expect(commonHashes([...players, ...spectators]).size).toBe(1);
  await expect(join({ spectator: true })).rejects.toMatchObject({ code: 'room-full' });
  fan.match.leave();
  clock.run(1500);
  expect(match.spectatorCount).toBe(149);
});

test('a player uploads a state once for a crowd that takes long to fetch it', async () => {
  // It takes several round trips, and deflates to about 11 kB.
  const noise = (random) =>
    Uint8Array.from({ length: 300_000 }, (_, at) => (at < 10_000 ? random.int(0, 255) : 0));
  const game = defineGame({
    ...ledger,
    turnMs: 1000,
    init: ({ random }) => ({ map: noise(random) }),
    step() {},
  });
  const { seat, enter, clock, network } = virtualTable({ game, limits });
  const [{ match }] = await seat(1);
  clock.run(50_000);
  const before = match.stats.bytesUp;
  await clock.until(times(70, () => enter({ spectator: true, data }, network.machine({ rttMs: 1000 }))));
  expect(match.stats.bytesUp - before).toBeLessThan(20_000);
  expect(match.stats.stallMs).toBe(0);
});

test('turns that come in batches play evenly, half a second late, at any speed', async () => {
  const { players, fan, clock } = await crowded(5);
  for (const speed of [1, 4]) {
    players[0].match.setSpeed(speed);
    clock.run(3000);
    const stepMs = 50 / speed;
    const atMs = [];
    const stop = fan.match.on('turn', () => atMs.push(clock.now()));
    clock.run(2000);
    stop();
    expect(Math.max(...atMs.slice(1).map((ms, index) => ms - atMs[index]))).toBeLessThan(1.3 * stepMs);
    expect((players[0].match.turn - fan.match.turn) * stepMs).toBeCloseTo(500, -2.2);
  }
});

test('the crowd hears of a pause, comes back after an outage, and sees the end', async () => {
  const { players, spectators, fan, clock } = await crowded(6, { turns: 300 });
  players[1].match.pause();
  clock.run(1500);
  expect([fan.match.status.pausedBy, fan.match.turn]).toEqual([1, players[0].match.turn]);
  players[1].match.resume();
  for (const { machine } of [...players, ...spectators]) machine.cut();
  clock.run(20_000);
  for (const { match } of spectators) expect(match.ending).toMatchObject({ reason: 'turns', turn: 300 });
  expect(commonHashes([...players, ...spectators]).size).toBe(1);
});

test('a relay that allows no more than release 1 did lists every spectator', async () => {
  const { seat, enter, clock } = virtualTable({ limits: { spectators: 128 } });
  const [{ match }] = await seat(1);
  await clock.until(times(8, () => enter({ spectator: true, data })));
  clock.run(500);
  expect([match.members.length, match.spectatorCount]).toEqual([9, 8]);
});

test('a crowd waits in a lobby, whose owner can remove one of it', async () => {
  const { network, clock } = virtualTable({ limits });
  const open = (options) =>
    clock.until(
      openLobby(ledger, { transport: network.transport(network.machine()), room: 'r', ...options }),
    );
  const owner = await open({});
  const fans = [];
  for (let n = 0; n < 5; n++) fans.push(await open({ spectator: true, data }));
  const [stays, goes] = fans.slice(3);
  stays.setProfile({ name: 'Ada' });
  owner.kick(goes.self);
  await expect(clock.until(goes.match)).rejects.toMatchObject({ code: 'kicked' });
  clock.run(1500);
  expect([owner.spectatorCount, stays.members.at(-1).name]).toEqual([4, 'Ada']);
  owner.start();
  const match = await clock.until(stays.match);
  clock.run(2000);
  expect(match.turn).toBeGreaterThan(20);
});
