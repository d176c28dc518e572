import { defineGame } from 'lockstep-rts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { observe } from '../../engine/playback/observed.ts';
import { KEEPER, MAX_SNAPSHOT_BYTES, toPeer } from '../../engine/protocol/messages.ts';
import { pack, tryUnpack, unpack } from '../../engine/protocol/shape.ts';
import { transferMessage } from '../../engine/protocol/transfers.ts';
import { MemoryBudget } from '../../engine/room/memory-budget.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

/** Older than the two minutes of log that a room keeps. */
const OLD_MS = 200_000;
const NOISE_BYTES = 100_000;
const slow = defineGame({ ...ledger, turnMs: 500 });
/** Its snapshot takes several pieces, and does not deflate. */
const heavy = defineGame({
  ...slow,
  init: (context) => ({
    ...ledger.init(context),
    noise: Uint8Array.from({ length: NOISE_BYTES }, () => context.random.int(0, 255)),
  }),
});
const digested = defineGame({ ...slow, digest: ({ sum }) => sum });

function tableWith(ports, options) {
  const table = virtualTable(options);
  const { machine } = table.network.relay;
  const registry = new RoomRegistry(machine, () => ports);
  table.network.relay = { machine, accept: (link) => registry.accept(link) };
  return table;
}

/** Flips a bit in each snapshot that this peer sends, and counts them. */
function spoilSnapshots({ match }, isVictim = (_to) => true) {
  const { source } = observe(match);
  const send = source.sendSide.bind(source);
  const spoilt = { count: 0 };
  source.sendSide = (to, bytes) => {
    const piece = tryUnpack(transferMessage, bytes.subarray(1));
    if (!isVictim(to) || piece?.index !== 3) return send(to, bytes);
    spoilt.count++;
    piece.bytes[5000] ^= 1;
    send(to, new Uint8Array([bytes[0], ...pack(transferMessage, piece)]));
  };
  return spoilt;
}

function reloadAll(table, peers, isSilent = false) {
  for (const { machine } of peers) machine.crash(isSilent);
  return table.clock.until(Promise.all(peers.map(({ match }) => table.enter({ secret: match.secret }))));
}

describe('when every player reloads at once', () => {
  test.each([
    ['an old match', slow, OLD_MS],
    ['an old match with a digest', digested, OLD_MS],
    ['a match too young to have a snapshot', slow, 40_000],
  ])('%s goes on, although their old links are still open', async (_, game, ageMs) => {
    const table = virtualTable({ game });
    const before = await table.seat(2);
    table.clock.run(ageMs - 5000);
    before[1].match.send({ type: 'add', n: 7 });
    table.clock.run(5000);
    const startedAtMs = table.clock.now();
    const after = await reloadAll(table, before, true);
    expect(table.clock.now() - startedAtMs).toBeLessThan(3000);
    table.clock.run(3000);
    for (const { match, heard } of after)
      expect([match.status.kind, match.state.counts, match.state.comings, heard.desync]).toEqual([
        'playing',
        [0, 1],
        0,
        [],
      ]);
    expect(commonHashes(after).size).toBe(1);
  });

  test('each gets its match at the present turn, and is shown no old effect', async () => {
    const table = virtualTable({ game: slow });
    const before = await table.seat(2);
    table.clock.run(OLD_MS);
    before[0].match.send({ type: 'add', n: 7 });
    table.clock.run(5000);
    const after = await reloadAll(table, before);
    table.clock.run(3000);
    for (const { heard } of after) {
      expect(heard.turn[0].turn).toBeGreaterThan(before[0].match.turn);
      expect(heard.effect).toEqual([]);
    }
  });

  test('a player who sent the room a false snapshot has not spoilt it', async () => {
    const table = virtualTable({ game: heavy });
    const before = await table.seat(2);
    const spoilt = spoilSnapshots(before[0], (to) => to === KEEPER);
    table.clock.run(OLD_MS);
    const after = await reloadAll(table, before);
    table.clock.run(3000);
    expect([spoilt.count > 0, commonHashes(after).size, after[0].heard.desync]).toEqual([true, 1, []]);
  });
});

test('where the room keeps no snapshot, a joiner passes over a donor that sends a false one', async () => {
  const table = tableWith({ limits: { snapshotBytes: 0 } }, { game: heavy });
  const peers = await table.seat(2, { players: 3, vacant: [2] });
  table.clock.run(OLD_MS);
  const spoilt = spoilSnapshots(peers[0]);
  const late = await table.join();
  table.clock.run(8000);
  expect([spoilt.count, late.match.status.kind, late.heard.desync]).toEqual([1, 'playing', []]);
  expect(late.match.state.noise).toEqual(peers[1].match.state.noise);
});

test('a peer whose only donor dies before it is repaired starts over from the room', async () => {
  const table = virtualTable({ game: slow });
  const [a, b] = await table.seat(2, { onTie: 'repair', timeoutMs: 5000 });
  table.clock.run(OLD_MS);
  b.match.on('desync', () => a.machine.crash(true));
  b.match.state.comings = 100;
  b.match.send({ type: 'add', n: 7 });
  table.clock.run(20_000);
  expect([b.match.status.kind, b.match.state.comings, b.match.state.counts]).toEqual(['playing', 1, [0, 1]]);
});

test('a start-over that is lost with its link is sent again', async () => {
  const table = virtualTable({ game: slow });
  const [a, b] = await table.seat(2, { onTie: 'repair', timeoutMs: 5000 });
  const { link } = table.network.registry.rooms.get('r').room.roster.get(1);
  table.clock.run(OLD_MS);
  const send = link.send.bind(link);
  let isLost = false;
  link.send = (frame, bulk) => {
    isLost ||= unpack(toPeer, frame).kind === 'start';
    if (!isLost) send(frame, bulk);
  };
  b.match.on('desync', () => a.machine.crash(true));
  b.match.state.comings = 100;
  table.clock.run(30_000);
  expect([isLost, b.match.status.kind, b.match.state.comings]).toEqual([true, 'playing', 1]);
});

test('the players upload one snapshot for a whole crowd', async () => {
  const table = virtualTable({ game: heavy });
  const players = await table.seat(2);
  table.clock.run(40_000);
  const bytesUp = () => players.reduce((sum, { match }) => sum + match.stats.bytesUp, 0);
  const before = bytesUp();
  const crowd = await table.clock.until(
    Promise.all(Array.from({ length: 20 }, () => table.enter({ spectator: true }))),
  );
  table.clock.run(2000);
  expect(bytesUp() - before).toBeLessThan(1.1 * NOISE_BYTES);
  expect(commonHashes([...players, ...crowd]).size).toBe(1);
});

test('a delayed spectator cannot learn the present from the room', async () => {
  const table = virtualTable({ game: slow });
  const [player] = await table.seat(1, { spectatorDelayMs: 20_000 });
  table.clock.run(95_000);
  const spectator = await table.join({ spectator: true });
  expect(player.match.turn - spectator.match.turn).toBeGreaterThanOrEqual(39);
});

test('a slow uplink that carries the snapshot stalls nobody', async () => {
  const table = virtualTable({ game: heavy, link: { rttMs: 60, bytesPerSecond: 125_000 } });
  const peers = await table.seat(2);
  table.clock.run(80_000);
  const { stallMs } = peers[0].match.stats;
  table.clock.run(20_000);
  expect(Math.max(...peers.map(({ match }) => match.stats.bytesUp))).toBeGreaterThan(NOISE_BYTES);
  expect(peers[0].match.stats.stallMs - stallMs).toBeLessThan(150);
});

describe('limits', () => {
  test('the snapshot counts in the memory budget until the room closes', async () => {
    const memory = new MemoryBudget(10 * NOISE_BYTES);
    const table = tableWith({ memory }, { game: heavy });
    const peers = await table.seat(2);
    table.clock.run(OLD_MS);
    expect(Math.round(memory.usedBytes / NOISE_BYTES)).toBe(1);
    for (const { match } of peers) match.leave();
    table.clock.run(1000);
    expect(memory.usedBytes).toBe(0);
  });

  test.each([
    ['its own limit', { limits: { snapshotBytes: NOISE_BYTES / 2 } }],
    ['the budget', { memory: new MemoryBudget(NOISE_BYTES / 2) }],
  ])('past %s a room keeps none, and the players serve each other', async (_, ports) => {
    const table = tableWith(ports, { game: heavy });
    const [a, b] = await table.seat(2);
    table.clock.run(OLD_MS);
    const [back] = await reloadAll(table, [b]);
    table.clock.run(2000);
    expect(commonHashes([a, back]).size).toBe(1);
    await expect(reloadAll(table, [a, back])).rejects.toMatchObject({ code: 'no-donor' });
  });

  test('a state too large to fetch gets one warning, and its joiner a prompt refusal with the size', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const game = defineGame({
      ...slow,
      step(state, { turn }) {
        if (turn === 42) state.map = new Uint8Array(MAX_SNAPSHOT_BYTES);
      },
    });
    const table = virtualTable({ game });
    const [first] = await table.seat(1, { players: 2, vacant: [1] });
    table.clock.run(30_000, () => first.match.turn === 44);
    const startedAtMs = table.clock.now();
    const size = /the state takes 67108\d{3} bytes/;
    await expect(table.join()).rejects.toMatchObject({
      code: 'no-donor',
      message: expect.stringMatching(size),
    });
    expect(table.clock.now() - startedAtMs).toBeLessThan(2000);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(size)]]);
  }, 60_000);
});

test("a spectator who runs the turns after the room's snapshot still compares its checksums", async () => {
  const table = virtualTable();
  await table.seat(2);
  table.clock.run(47_000);
  const machine = table.network.machine({ rttMs: 20 });
  const after = machine.after.bind(machine);
  // Slow timers put ticks between its first turns and the moment that it is handed the match.
  machine.after = (delayMs, callback) => after(Math.max(delayMs, 500), callback);
  const watcher = await table.join({ spectator: true }, machine);
  table.clock.run(2000);
  watcher.match.state.sum++;
  table.clock.run(10_000);
  expect(watcher.heard.desync).toHaveLength(1);
});
