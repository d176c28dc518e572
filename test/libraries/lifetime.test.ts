// Each kind of game goes through everything that replaces a state. The library throws on a use after free and on
// a second free, and counts what is left.
import { joinMatch, predict, referee, startLocal } from 'lockstep-rts';
import { diffReplays, openReplay, record, verifyReplay } from 'lockstep-rts/replay';
import { afterEach, describe, expect, test } from 'vitest';
import { meshTable } from '../mesh/table.ts';
import { table as refereeTable } from '../referee/table.ts';
import { commonHashes, virtualTable } from '../support/table.ts';
import { countingGame, KINDS, nativeLibrary } from './support.ts';

function play(table, peers, seconds) {
  for (let tenth = 0; tenth < seconds * 10; tenth++) {
    peers[tenth % peers.length].match.send({ type: 'add', n: tenth });
    table.clock.run(100);
  }
}

function expectAgreedAndFreed(peers, library) {
  expect(peers.map(({ match }) => match.ending)).toEqual(peers.map(() => undefined));
  expect(commonHashes(peers).size).toBe(1);
  for (const { match } of peers) match.dispose();
  expect(library.live.size).toBe(0);
}

describe.each(Object.entries(KINDS))('a game with %s', (_, keys) => {
  let library = nativeLibrary();
  let game = countingGame(library, keys);
  afterEach(() => {
    library = nativeLibrary();
    game = countingGame(library, keys);
  });

  test.each([
    ['a room', virtualTable],
    ['a mesh', meshTable],
  ])('in %s: a late join, a reload and a repair', async (_, makeTable) => {
    const table = makeTable();
    const [a, b, c] = await table.seat(3, { game, players: 4, vacant: [3] });
    play(table, [a, b, c], 7);
    const late = await table.join({ game });
    play(table, [a, late], 3);
    const reloaded = await table.join({ game, secret: c.match.secret });
    c.match.dispose();
    play(table, [a, reloaded], 3);
    b.match.state.gold++;
    play(table, [a, late], 8);
    expect(a.heard.desync).toMatchObject([
      { odd: [1], differences: [{ path: expect.stringMatching(/gold$/) }] },
    ]);
    expect(b.heard.reset).toMatchObject([{ cause: 'repair' }]);
    expect(late.match.turn).toBeGreaterThan(380);
    expectAgreedAndFreed([a, b, late, reloaded], library);
  });

  test('its replay seeks both ways, verifies and compares', async () => {
    const table = virtualTable({ game });
    const [a, b] = await table.seat(2);
    const recording = record(a.match, { keyframeTurns: 30 });
    play(table, [a, b], 10);
    a.match.send({ type: 'finish' });
    table.clock.run(2000);
    const [bytes, { turn: last }] = [recording.bytes(), a.match];
    const replay = openReplay(game, bytes);
    for (const turn of [150, 7, 8, 121, last, 1, 120, 119, last - 1]) {
      replay.seek(turn);
      expect([replay.turn, replay.hash]).toEqual([turn, a.heard.turn[turn - 1].hash]);
      expect(replay.ending?.error).toBeUndefined();
    }
    expect(verifyReplay(game, bytes)).toMatchObject({ ok: true });
    expect(diffReplays(bytes, bytes, game)).toMatchObject({ differences: [] });
    expect(a.match.ending).toMatchObject({ result: a.match.state.gold });
    expect(a.match.state.counter.total).toBe(b.match.state.counter.total);
    for (const each of [replay, a.match, b.match]) each.dispose();
    expect(library.live.size).toBe(0);
  });

  test("a late joiner's recording opens at the turn that it joined", async () => {
    const table = virtualTable({ game });
    const [a] = await table.seat(1);
    play(table, [a], 5);
    const watcher = await table.join({ spectator: true });
    const recording = record(watcher.match);
    play(table, [a], 3);
    const replay = openReplay(game, recording.bytes());
    replay.seek(140);
    expect(replay.hash).toBe(a.heard.turn[139].hash);
    replay.dispose();
    expectAgreedAndFreed([a, watcher], library);
  });

  test('a save from between two whole hashes goes on, online and offline', async () => {
    const table = virtualTable({ game });
    const peers = await table.seat(2);
    play(table, peers, 2.5);
    const { match } = peers[0];
    const [from, { turn, hash }] = [match.save(), match];
    expect(turn % 40).not.toBe(0);
    const offline = startLocal(game, { from });
    expect([offline.turn, offline.hash]).toEqual([turn, hash]);
    offline.dispose();
    const again = await table.seat(2, { room: 'again', from, seed: undefined });
    expect(again[1].match.hash).toBe(hash);
    const watcher = await table.join({ room: 'again', spectator: true });
    play(table, again, 3);
    for (const each of peers) each.match.dispose();
    expectAgreedAndFreed([...again, watcher], library);
  });

  test('a referee serves a joiner, repairs a player, and frees its state with the room', async () => {
    const { clock, matches, join } = await refereeTable(game, { referee: referee(game) });
    clock.run(5000);
    const watcher = await join({ spectator: true });
    for (const match of [...matches, watcher]) match.on('desync', () => {});
    matches[1].state.gold++;
    clock.run(6000);
    matches[0].send({ type: 'finish' });
    clock.run(3000);
    for (const match of [...matches, watcher]) {
      expect(match.ending).toMatchObject({ result: 0 });
      match.dispose();
    }
    clock.run(120_000);
    expect(library.live.size).toBe(0);
  });

  test('a joiner who gives up leaves nothing behind', async () => {
    const table = virtualTable({ game });
    const [a] = await table.seat(1);
    table.clock.run(3000);
    for (let waitMs = 0; waitMs < 400; waitMs += 20) {
      const stop = new AbortController();
      const transport = table.network.transport(table.network.machine({ rttMs: 40 }));
      const joining = joinMatch(game, { transport, room: 'r', spectator: true, signal: stop.signal });
      table.clock.run(waitMs);
      stop.abort();
      await table.clock.until(
        joining.then(
          (match) => match.dispose(),
          (error) => expect(error).toBeInstanceOf(Error),
        ),
      );
    }
    expectAgreedAndFreed([a], library);
  });

  if (keys.snapshots !== false)
    test('prediction frees each state that it rewinds', async () => {
      const table = virtualTable({ game, link: { rttMs: 150 } });
      const [a, b] = await table.seat(2);
      const prediction = predict(a.match, { budgetMs: 60_000 });
      const madeBefore = library.made();
      let gold = 0;
      for (let frame = 0; frame < 100; frame++) {
        b.match.send({ type: 'add', n: 0 });
        a.match.send({ type: 'add', n: 3 });
        table.clock.run(60);
        gold = prediction.state.gold;
        expect(library.live.size).toBeLessThanOrEqual(6);
      }
      expect(gold).toBe(300);
      expect(library.made() - madeBefore).toBeGreaterThan(50);
      expectAgreedAndFreed([a, b], library);
    });
});
