import { defineGame, joinMatch, listRooms, localRelay, openLobby } from 'lockstep-rts';
import { expect, test, vi } from 'vitest';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { ledger } from '../support/ledger.ts';

function hall() {
  const network = new VirtualNetwork(1);
  const { clock } = network;
  const reader = network.machine({ rttMs: 10 });
  const transport = network.transport(reader);
  const list = (options = {}) => {
    clock.run(200);
    return clock.until(listRooms(ledger, { transport, ...options }));
  };
  return {
    network,
    clock,
    reader,
    transport,
    list,
    names: async (options) => (await list(options)).map(({ room }) => room),
    open: (room, { game = ledger, machine = network.machine(), ...options } = {}) =>
      clock.until(openLobby(game, { transport: network.transport(machine), room, listed: true, ...options })),
  };
}

test("an entry follows its room's life", async () => {
  const { clock, list, open } = hall();
  const owner = await open('r', { players: 4, listing: { map: 'isle' } });
  await open('private', { listed: false });
  const entry = { room: 'r', game: 'ledger', version: '1', lobby: true, started: false, seats: 4 };
  expect(await list()).toEqual([{ ...entry, freeSeats: 3, data: { map: 'isle' } }]);
  const guest = await open('r', { listing: 'ignored' });
  await open('r', { spectator: true });
  owner.setListing({ map: 'dunes' });
  expect(await list()).toEqual([{ ...entry, freeSeats: 2, data: { map: 'dunes' } }]);
  expect(() => guest.setListing('mine')).toThrow(/only the lobby's owner/);
  guest.setReady();
  owner.start({ players: 3 });
  const match = await clock.until(owner.match);
  expect(await list()).toEqual([{ ...entry, started: true, seats: 3, freeSeats: 1, data: { map: 'dunes' } }]);
  match.send({ type: 'finish' });
  clock.run(1000);
  expect(await list()).toEqual([]);
});

test('a room that waits for its seats is listed until its creator gives up', async () => {
  const { network, list } = hall();
  const aborter = new AbortController();
  const options = { transport: network.transport(), room: 'r', players: 2, signal: aborter.signal };
  joinMatch(ledger, { ...options, listed: true }).catch(() => {});
  expect(await list()).toMatchObject([{ room: 'r', seats: 2, freeSeats: 1, lobby: false, data: null }]);
  aborter.abort();
  expect(await list()).toEqual([]);
});

test('neither a joiner nor setListing can list a private room', async () => {
  const { network, clock, list, open } = hall();
  const owner = await open('r', { listed: undefined });
  const machine = network.machine();
  await open('r', { machine });
  machine.cut();
  const failed = vi.fn();
  owner.on('requestFailed', failed);
  owner.setListing('open');
  clock.run(1000);
  expect(await list()).toEqual([]);
  expect(failed).toHaveBeenCalledWith({ call: 'setListing', reason: expect.stringMatching(/listed: true/) });
});

test('a lobby that a guest founds again is listed again, with its latest data', async () => {
  const { network, clock, list, open } = hall();
  const machine = network.machine();
  const owner = await open('r', { machine, listing: 'old' });
  await open('r', { listed: undefined });
  owner.setListing('new');
  clock.run(200);
  machine.offlineUntilMs = clock.now() + 500;
  network.registry.close('restart');
  clock.run(2000);
  expect(await list()).toMatchObject([{ data: 'new', freeSeats: 6 }]);
});

test('filters leave out what does not fit', async () => {
  const { clock, names, open } = hall();
  await open('a', { players: 2, listing: { map: 'isle', ranked: true } });
  await open('b', { players: 4, listing: { map: 'dunes', ranked: true } });
  await open('c', { game: defineGame({ ...ledger, version: '2' }) });
  await open('d', { game: defineGame({ ...ledger, name: 'other' }) });
  const started = await open('e', { listing: 'isle' });
  started.start();
  await clock.until(started.match);
  expect(await names()).toEqual(['a', 'b', 'e']);
  expect(await names({ allVersions: true })).toEqual(['a', 'b', 'c', 'e']);
  expect(await names({ started: true })).toEqual(['e']);
  expect(await names({ started: false })).toEqual(['a', 'b']);
  expect(await names({ freeSeats: 2 })).toEqual(['b']);
  expect(await names({ where: { ranked: true, map: 'isle' } })).toEqual(['a']);
  expect(await names({ where: { ranked: true, map: undefined } })).toEqual(['a', 'b']);
  expect(await names({ where: { length: 4 } })).toEqual([]);
});

test('pages give each room once, though rooms come and go between them', async () => {
  const { names, open } = hall();
  const lobbies = {};
  for (const room of 'dbfeac') lobbies[room] = await open(room);
  expect(await names({ limit: 3 })).toEqual(['a', 'b', 'c']);
  lobbies.a.leave();
  lobbies.c.leave();
  await open('aa');
  expect(await names({ limit: 2, after: 'c' })).toEqual(['d', 'e']);
  expect(await names({ limit: 2, after: 'e' })).toEqual(['f']);
});

test('names and data come back as they were given', async () => {
  const { list, open } = hall();
  const rooms = ['', '<img src=x>', '__proto__', '../a\n*{b}', '\ud83d', '\ufeffa'].sort();
  const listing = JSON.parse('{"__proto__":{"admin":true},"title":"<b>\\u0000</b>"}');
  for (const room of rooms) await open(room, { listing });
  const page = await list();
  expect(page.map(({ room }) => room)).toEqual(rooms);
  expect(JSON.stringify(page[0].data)).toBe(JSON.stringify(listing));
  expect(await list({ where: { admin: true } })).toEqual([]);
});

test('polling keeps one link, gets over its death, and then lets it go', async () => {
  const { network, clock, reader, names, open } = hall();
  await open('r');
  const accept = vi.spyOn(network.relay, 'accept');
  for (let poll = 0; poll < 5; poll++) {
    await names();
    clock.run(800);
  }
  expect(accept).toHaveBeenCalledOnce();
  for (const fault of ['cut', 'blackhole']) {
    reader[fault]();
    expect(await names()).toEqual(['r']);
  }
  clock.run(2500);
  expect(reader.streams.size).toBe(0);
});

test('a reader past twenty pages a second is slowed, and loses none', async () => {
  const { clock, transport, open } = hall();
  await open('r');
  const startMs = clock.now();
  for (let page = 0; page < 100; page++)
    expect(await clock.until(listRooms(ledger, { transport }))).toHaveLength(1);
  expect(clock.now() - startMs).toBeGreaterThan(3900);
});

test('a call can be aborted, and a silent relay fails it', async () => {
  const { network, clock, transport, list } = hall();
  network.relay.machine.spend(60_000);
  const aborter = new AbortController();
  const aborted = listRooms(ledger, { transport, signal: aborter.signal });
  aborter.abort();
  await expect(clock.until(aborted)).rejects.toMatchObject({ name: 'AbortError' });
  await expect(list()).rejects.toMatchObject({ code: 'unreachable' });
});

test.each([
  [{ limit: 101 }, /limit must be a whole number from 1 to 100/],
  [{ freeSeats: -1 }, /freeSeats must be/],
  [{ started: 'no' }, /started must be a boolean/],
  [{ after: 5 }, /after must be a string/],
  [{ where: { teams: [1] } }, /where.teams must be a string/],
  [{ where: { map: 'm'.repeat(600) } }, /where takes \d+ bytes, over the limit of 512/],
  [{ transport: { open() {} } }, /listRooms needs a transport to a relay/],
])('listRooms refuses %o', async (options, message) => {
  await expect(listRooms(ledger, { transport: localRelay(), ...options })).rejects.toThrow(message);
});

test.each([
  [{ listing: 'x'.repeat(512) }, /listing takes \d+ bytes, over the limit of 512/],
  [{ listing: 1n }, /listing is not JSON/],
  [{ transport: { ...localRelay(), dial: undefined } }, /listed: true needs a transport to a relay/],
])('a room cannot be listed with %o', async (options, message) => {
  const opening = openLobby(ledger, { transport: localRelay(), room: 'r', listed: true, ...options });
  await expect(opening).rejects.toThrow(message);
});

test('it works on a relay in the page', async () => {
  const transport = localRelay();
  const lobby = await openLobby(ledger, { transport, room: 'r', listed: true });
  expect(await listRooms(ledger, { transport })).toMatchObject([{ room: 'r' }]);
  lobby.leave();
});
