import { defineGame, field, openLobby, startLocal } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { meshTable } from '../mesh/table.ts';
import { ledger } from '../support/ledger.ts';
import { virtualTable } from '../support/table.ts';

const messages = { ping: { x: field.int(0, 1023) }, note: { text: field.string(1000) } };
const game = defineGame({ ...ledger, messages });
const ping = (x) => ({ type: 'ping', x });
const lines = ({ heard }) => heard.chat.map(({ text }) => text);
const pings = ({ heard }) => heard.message.map(({ message }) => message.x);

/** Opens lobbies one after another. Each keeps what it hears. */
function lobbies(table) {
  const { network, clock } = table;
  return async (options = {}) => {
    const machine = network.machine({ rttMs: 40 });
    const transport = table.transport?.(machine) ?? network.transport(machine);
    const lobby = await clock.until(openLobby(game, { transport, room: 'r', ...options }));
    const heard = { chat: [], message: [], requestFailed: [] };
    for (const name of Object.keys(heard)) lobby.on(name, (event) => heard[name].push(event));
    return { lobby, machine, heard };
  };
}

describe.each([
  ['a room', virtualTable],
  ['a mesh', meshTable],
])('in %s', (_, makeTable) => {
  async function seated(count = 3) {
    const table = makeTable();
    const peers = await table.seat(count, { game });
    table.clock.run(1000);
    return { ...table, peers, match: peers[0].match };
  }

  test('a line and a message reach those whom they name, and the sender', async () => {
    const { peers, match, clock } = await seated();
    match.chat('rush B', { to: [1, 1] });
    match.chat('a note', { to: [] });
    match.chat('good luck');
    match.sendMessage(ping(1), { to: [1] });
    match.sendMessage(ping(2));
    clock.run(1000);
    expect(peers.map(lines)).toEqual([
      ['rush B', 'a note', 'good luck'],
      ['rush B', 'good luck'],
      ['good luck'],
    ]);
    expect(peers[1].heard.chat.map(({ to }) => to)).toEqual([[1], undefined]);
    expect(peers.map(pings)).toEqual([[1, 2], [1, 2], [2]]);
    expect(peers[2].heard.message).toEqual([{ from: 0, message: ping(2) }]);
    expect(peers[0].heard.requestFailed).toEqual([]);
    expect(peers[1].heard.turn.flatMap(({ commands }) => commands)).toEqual([]);
  });

  test('the text of a private line is not even sent to the others', async () => {
    const { peers, match, clock } = await seated();
    const before = peers.map((peer) => peer.match.stats.bytesDown);
    for (let n = 0; n < 20; n++) match.chat('x'.repeat(500), { to: [1] });
    clock.run(500);
    const [, friend, enemy] = peers.map((peer, seat) => peer.match.stats.bytesDown - before[seat]);
    expect([friend > 10_000, enemy < 2000]).toEqual([true, true]);
  });

  test('after broken links, only its listener catches up on a private line', async () => {
    const { peers, match, clock } = await seated();
    for (const { machine } of peers.slice(1)) machine.cut();
    match.chat('rush B', { to: [1] });
    match.chat('good luck');
    clock.run(10_000);
    expect(peers.slice(1).map(lines)).toEqual([['rush B', 'good luck'], ['good luck']]);
  });

  test('a line for nobody who is there fails', async () => {
    const { peers, match, clock } = await seated();
    match.chat('rush B', { to: [9] });
    clock.run(500);
    const reason = expect.stringMatching(/none of those members/);
    expect(peers[0].heard.requestFailed).toEqual([{ call: 'chat', reason, text: 'rush B' }]);
    expect(peers.slice(1).flatMap(lines)).toEqual([]);
  });

  test('a cursor at 60 a second is cut to 30, and chat still passes', async () => {
    const { peers, match, clock } = await seated();
    const sent = [];
    for (let x = 0; x < 300; x++) {
      if (match.sendMessage(ping(x))) sent.push(x);
      clock.run(1000 / 60);
    }
    match.chat('still here');
    clock.run(500);
    expect(sent.length).toBeCloseTo(180, -1);
    expect([pings(peers[1]), lines(peers[1])]).toEqual([sent, ['still here']]);
  });

  test('a lobby has team talk too', async () => {
    const table = makeTable();
    const open = lobbies(table);
    const all = [await open(), await open(), await open()];
    table.clock.run(500);
    all[0].lobby.chat('take red', { to: [2] });
    all[0].lobby.sendMessage(ping(5), { to: [1] });
    table.clock.run(500);
    expect(all.map(lines)).toEqual([['take red'], [], ['take red']]);
    expect(all.map(pings)).toEqual([[5], [5], []]);
  });

  test('a line fails if its id has passed to someone else on the way', async () => {
    const table = makeTable();
    const open = lobbies(table);
    const [speaker, friend] = [await open(), await open()];
    table.clock.run(500);
    speaker.machine.conditions = { rttMs: 3000 };
    friend.lobby.leave();
    table.clock.run(100);
    speaker.lobby.chat('rush B', { to: [1] });
    speaker.lobby.sendMessage(ping(1), { to: [1] });
    const stranger = await open();
    table.clock.run(5000);
    expect([stranger.lobby.self, lines(stranger), pings(stranger)]).toEqual([1, [], []]);
    expect(speaker.heard.requestFailed).toMatchObject([
      { reason: expect.stringMatching(/passed to another/) },
    ]);
  });
});

test('a line fails if the seats close up while it is on its way', async () => {
  const table = virtualTable();
  const open = lobbies(table);
  const [owner, leaver, friend, enemy, speaker] = [
    await open(),
    await open(),
    await open(),
    await open(),
    await open(),
  ];
  leaver.lobby.leave();
  for (const { lobby } of [friend, enemy, speaker]) lobby.setReady();
  table.clock.run(500);
  speaker.machine.conditions = { rttMs: 2000 };
  owner.lobby.start();
  speaker.lobby.chat('rush B', { to: [friend.lobby.self] });
  table.clock.run(4000);
  expect([enemy.lobby.self, lines(enemy), speaker.heard.requestFailed.length]).toEqual([2, [], 1]);
});

test('spectators who are kept apart talk among themselves, even after a broken link', async () => {
  const { seat, join, clock } = virtualTable({ game });
  const players = await seat(2, { spectatorChat: 'apart' });
  const fans = [await join({ spectator: true }), await join({ spectator: true })];
  clock.run(500);
  players[1].machine.cut();
  fans[0].match.chat('they are in the north');
  fans[0].match.chat('psst', { to: [0] });
  fans[0].match.sendMessage(ping(1));
  fans[0].match.sendMessage(ping(2), { to: [0] });
  players[0].match.chat('good luck');
  players[0].match.sendMessage(ping(3));
  clock.run(5000);
  expect(players.map(lines)).toEqual([['good luck'], ['good luck']]);
  expect([pings(players[0]), pings(fans[1]), lines(fans[1])]).toEqual([[3], [1], ['they are in the north']]);
  expect(fans[0].heard.requestFailed).toMatchObject([{ text: 'psst' }]);
});

test('the crowd hears chat for everyone, but only the messages that name it', async () => {
  const { seat, join, clock } = virtualTable({ game, limits: { spectators: 200 } });
  const [{ match }] = await seat(1);
  const fans = [];
  for (let n = 0; n < 6; n++) fans.push(await join({ spectator: true, data: 'x'.repeat(1000) }));
  const to = [fans[5].match.members.at(-1).id];
  match.chat('hello');
  match.chat('you win a prize', { to });
  match.sendMessage(ping(1));
  match.sendMessage(ping(2), { to });
  clock.run(1000);
  expect(fans.slice(3).map(lines)).toEqual([['hello'], ['hello'], ['hello', 'you win a prize']]);
  expect(fans.slice(3).map(pings)).toEqual([[1], [], [2]]);
});

test('a peer that declares other messages ignores them, and plays on', async () => {
  const { enter, clock } = virtualTable();
  const games = [game, defineGame({ ...ledger, messages: { ping: { y: field.int(0, 1023) } } }), ledger];
  const peers = await clock.until(
    Promise.all(games.map((each, seat) => enter({ game: each, players: 3, seat }))),
  );
  peers[0].match.sendMessage(ping(1));
  clock.run(1000);
  expect(peers.map(({ heard, match }) => [heard.message.length, match.status.kind])).toEqual([
    [1, 'playing'],
    [0, 'playing'],
    [0, 'playing'],
  ]);
  expect(() => peers[2].match.sendMessage(ping(1))).toThrow(/a game's messages/);
});

describe('offline', () => {
  const local = () => startLocal(game, { players: 2, clock: virtualTable().clock });

  test('the speaker hears its own', () => {
    const match = local();
    const heard = [];
    for (const name of ['chat', 'message']) match.on(name, (event) => heard.push(event));
    match.chat('rush B', { to: [1] });
    match.sendMessage(ping(1), { to: [1] });
    expect(heard).toMatchObject([{ text: 'rush B', to: [1] }, { message: ping(1) }]);
    match.leave();
    expect(match.sendMessage(ping(2))).toBe(false);
  });

  const slips = [
    1,
    'red',
    [1],
    [],
    new Set([1]),
    { team: [1] },
    { to: 1 },
    { to: null },
    { to: ['1'] },
    { to: [-1] },
  ];
  test.each([...slips, { to: [undefined] }, { to: Array(193).fill(1) }].map((each) => [each]))(
    'the second argument %j throws, and nothing is said',
    (options) => {
      const match = local();
      const heard = [];
      for (const name of ['chat', 'message']) match.on(name, (event) => heard.push(event));
      expect(() => match.chat('rush B', options)).toThrow(expect.objectContaining({ code: 'bad-argument' }));
      expect(() => match.sendMessage(ping(1), options)).toThrow(/^sendMessage: /);
      expect(heard).toEqual([]);
    },
  );

  test('a bad message throws, naming the cause', () => {
    const match = local();
    expect(() => match.sendMessage(ping(1024))).toThrow(/ping\.x/);
    expect(() => match.sendMessage({ type: 'pong' })).toThrow(/a message's type/);
    expect(() => match.sendMessage({ type: 'note', text: 'x'.repeat(300) })).toThrow(/256 bytes/);
  });
});
