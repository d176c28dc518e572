import { createSimulation, defineGame, openLobby, prepare, referee, startLocal } from 'lockstep-rts';
import { openReplay, record } from 'lockstep-rts/replay';
import { expect, test } from 'vitest';
import { meshTable } from '../mesh/table.ts';
import { table as refereeTable } from '../referee/table.ts';
import { commonHashes, virtualTable } from '../support/table.ts';
import { coded, thrownBy } from './support.ts';

const mapNamed = (name) => ({ name, tiles: [{ gold: name.length }, { gold: 0 }] });
const gameOf = (load = async ({ options }) => mapNamed(options)) =>
  defineGame({
    name: 'mine',
    version: '1',
    commands: {},
    prepare: load,
    init: ({ prepared }) => ({ gold: 0, home: prepared.tiles[0] }),
    step(state, { setup }) {
      if (state.home === setup.prepared.tiles[0]) state.gold += state.home.gold;
    },
  });
const after = (clock, delayMs) => new Promise((resolve) => clock.after(delayMs, resolve));
const slowGame = (clock, delayMs) =>
  gameOf(({ options }) => after(clock, delayMs).then(() => mapNamed(options)));
const TABLES = [
  ['a room', virtualTable],
  ['a mesh', meshTable],
];

test.each(TABLES)(
  'in %s, no turn runs while a player loads, and the others see who',
  async (_, makeTable) => {
    const table = makeTable();
    const options = { players: 2, options: 'dunes' };
    const slow = table.enter({ ...options, seat: 1, game: slowGame(table.clock, 8000) });
    const quick = await table.join({ ...options, seat: 0, game: gameOf() });
    await table.clock.until(after(table.clock, 6000));
    expect(quick.match.turn).toBe(0);
    expect(quick.match.status.waitingFor).toMatchObject([{ player: 1, loading: true }]);
    const peers = [quick, await table.clock.until(slow)];
    table.clock.run(2000);
    // The time spent loading is not caught up in a rush.
    expect(quick.match.turn).toBeGreaterThan(30);
    expect(quick.match.turn).toBeLessThan(50);
    expect(quick.match.state.gold).toBe(5 * quick.match.turn);
    expect(commonHashes(peers).size).toBe(1);
  },
);

test.each(TABLES)(
  'in %s, a late joiner learns the map and loads it, while the rest play',
  async (_, makeTable) => {
    const table = makeTable();
    const peers = await table.seat(2, { game: gameOf(), options: 'dunes', players: 3, vacant: [2] });
    table.clock.run(2000);
    const late = await table.join({ game: slowGame(table.clock, 10_000) });
    expect(peers[0].match.turn).toBeGreaterThan(220);
    table.clock.run(3000);
    expect(late.match.state.home).toBe(late.match.setup.prepared.tiles[0]);
    expect(commonHashes([...peers, late]).size).toBe(1);
    expect(late.match.ending).toBeUndefined();
  },
);

test.each(TABLES)(
  'in %s, a player who never finishes loading is dropped at the timeout',
  async (_, makeTable) => {
    const table = makeTable();
    const options = { players: 3, seed: 7, options: 'dunes', timeoutMs: 5000, game: gameOf() };
    table.enter({ ...options, seat: 2, game: gameOf(() => new Promise(() => {})) }).catch((error) => error);
    const [a] = await table.seat(2, options);
    table.clock.run(4000);
    expect(a.match.turn).toBe(0);
    table.clock.run(18_000);
    expect(a.match.turn).toBeGreaterThan(40);
  },
);

test("a page's own loading is waited for too, in a lobby", async () => {
  const { network, clock } = virtualTable();
  const asked = [];
  const loadSprites = (setup) => {
    asked.push(setup.options);
    return after(clock, 3000);
  };
  const options = { transport: network.transport(), room: 'r', options: 'dunes', prepare: loadSprites };
  const lobby = await clock.until(openLobby(gameOf(), options));
  lobby.setOptions('ice');
  lobby.start();
  const match = await clock.until(lobby.match);
  expect([asked, match.setup.prepared.name, clock.now() >= 3000]).toEqual([['ice'], 'ice', true]);
});

test('a prepare that throws stops that peer, with the cause, and the others play at once', async () => {
  const table = virtualTable({ game: gameOf() });
  const cause = new Error('404');
  const failing = table.enter({
    players: 2,
    seat: 1,
    options: 'dunes',
    game: gameOf(() => Promise.reject(cause)),
  });
  const failed = expect(failing).rejects.toMatchObject({
    ...coded('prepare-failed', /mine's prepare failed: 404/),
    cause,
  });
  const good = await table.join({ players: 2, seat: 0, options: 'dunes' });
  await table.clock.until(failed);
  table.clock.run(2000);
  expect(good.match.turn).toBeGreaterThan(20);
});

test('peers that loaded different things are told which', async () => {
  const table = virtualTable({ game: gameOf() });
  const stale = gameOf(async ({ options }) => ({ ...mapNamed(options), tiles: [{ gold: 5 }, { gold: 1 }] }));
  const options = { players: 3, seed: 7, options: 'dunes' };
  const odd = table.enter({ ...options, seat: 2, game: stale });
  const [a] = await table.seat(2, options);
  const { match } = await table.clock.until(odd);
  table.clock.run(5000);
  expect(a.heard.desync[0].message).toMatch(/prepared\.tiles\[1\]/);
  expect(match.ending.error).toMatchObject(coded('setup-mismatch', /prepared\.tiles\[1\] differs/));
  await expect(table.join({ game: stale, spectator: true })).rejects.toMatchObject(
    coded('setup-mismatch', /prepared\.tiles\[1\] differs/),
  );
});

test('a referee prepares before the first turn, and a failure there ends the room with its cause', async () => {
  const game = gameOf();
  const { clock, matches } = await refereeTable(game, { referee: referee(gameOf()), options: 'dunes' });
  await clock.until(after(clock, 2000));
  expect(matches[0].state.gold).toBeGreaterThan(100);
  const broken = referee(gameOf(() => Promise.reject(new Error('404'))));
  const ending = refereeTable(game, { referee: broken, options: 'dunes' }).then(async (table) => {
    await table.clock.until(after(table.clock, 2000));
    throw table.matches[0].ending.error;
  });
  await expect(ending).rejects.toThrow(/prepare failed: 404/);
});

test('the synchronous entries refuse a setup until it has been prepared', async () => {
  const game = gameOf();
  const entries = [
    () => createSimulation(game, { players: 2, options: 'ice' }),
    () => startLocal(game, { options: 'ice' }),
  ];
  await prepare(game, { options: 'dunes' });
  for (const entry of entries)
    expect(thrownBy(entry)).toMatchObject(coded('not-prepared', /the same options/));
  await prepare(game, { options: 'ice' });
  const [simulation, match] = entries.map((entry) => entry());
  expect([simulation.setup.prepared.name, match.setup.prepared.name]).toEqual(['ice', 'ice']);
  const bytes = record(match).bytes();
  match.dispose();
  const later = gameOf();
  expect(thrownBy(() => openReplay(later, bytes)).code).toBe('not-prepared');
  await prepare(later, bytes);
  expect(openReplay(later, bytes).setup.prepared.name).toBe('ice');
});

test('a preparation serves only setups that are alike in all that prepare read', async () => {
  const game = gameOf(async ({ seed, players }) => mapNamed(`${seed} for ${players.length}`));
  await prepare(game, { players: 2, seed: 1 });
  expect(createSimulation(game, { players: 2, seed: 1, options: 'any' }).setup.prepared.name).toBe('1 for 2');
  for (const setup of [
    { players: 3, seed: 1 },
    { players: 2, seed: 2 },
  ])
    expect(thrownBy(() => createSimulation(game, setup))).toMatchObject(
      coded('not-prepared', /seed, players/),
    );
});

test("awaiting the game's own prepare for a setup counts", async () => {
  const game = gameOf();
  await game.prepare({
    ...createSimulation({ ...game, prepare: undefined, init() {} }, { players: 1, options: 'ice' }).setup,
  });
  expect(createSimulation(game, { players: 1, options: 'ice' }).setup.prepared.name).toBe('ice');
});

test('prepare takes the same options as startLocal does to open a save', async () => {
  const [{ match }] = await virtualTable({ game: gameOf() }).seat(1, { options: 'ice' });
  const [game, options] = [gameOf(), { from: match.save() }];
  await prepare(game, options);
  const opened = startLocal(game, options);
  opened.leave();
  expect(opened.setup.prepared.name).toBe('ice');
});

test('prepare without a game is refused', async () => {
  await expect(prepare({ options: 'ice' })).rejects.toMatchObject(
    coded('bad-argument', /needs a game first/),
  );
});
