import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { joinMatch, localRelay, openLobby, webSocket } from 'lockstep-rts';
import { udp } from 'lockstep-rts/p2p';
import { startRelay } from 'lockstep-rts/server';
import { describe, expect, test } from 'vitest';
import { referee } from '../../match/referee.ts';
import { serveUdp } from '../../transport/udp/udp.ts';
import { CONFORMANCE, guestsOutliveHost, onStage, realTime } from '../links/conformance.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes } from '../support/table.ts';

async function freeAddress() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return `127.0.0.1:${port}`;
}

async function udpStage(options = {}) {
  const address = await freeAddress();
  return { ...realTime, address, transport: () => udp(address, options) };
}
const served = (server, transport) => ({
  ...realTime,
  transport: () => transport(server.url),
  close: () => server.close(),
});

const STAGES = {
  'a relay in the program': () => served({ url: localRelay(), close() {} }, (relay) => relay),
  'a relay over WebSocket': async () => served(await startRelay({ port: 0 }), webSocket),
  'rooms served over UDP': async () => served(await serveUdp('127.0.0.1:0'), udp),
  'a host over UDP': () => udpStage(),
  'a mesh over UDP': () => udpStage({ topology: 'mesh' }),
};

describe.each(Object.keys(STAGES))('%s', (name) => {
  test.concurrent.each(Object.keys(CONFORMANCE))('%s', async (what) =>
    onStage(await STAGES[name](), CONFORMANCE[what]),
  );
});

test('the guests end, and can save, when the host leaves', async () =>
  onStage(await udpStage(), guestsOutliveHost));

test('players who start at once end up in one match, also straight after another at that address', async () =>
  onStage(await udpStage(), async ({ enter, playOn }) => {
    for (let round = 0; round < 3; round++) {
      const peers = await Promise.all([0, 1, 2].map(() => enter({ players: 3 })));
      await playOn(peers, 3);
      expect(peers.map(({ match }) => match.player).sort()).toEqual([0, 1, 2]);
      for (const { match } of peers) match.leave();
    }
  }));

test('a mesh outlives the player who introduced the others', async () =>
  onStage(await udpStage({ topology: 'mesh' }), async ({ seat, playOn }) => {
    const [creator, ...others] = await seat(3);
    await playOn(others, 20);
    creator.match.leave();
    await playOn(others, 100);
    expect(commonHashes(others).size).toBe(1);
  }));

test.each([0, 2])('seat %i rejoins a mesh whose introducer, seat 0, has gone', async (returning) =>
  onStage(await udpStage({ topology: 'mesh' }), async ({ seat, playOn, join, enter, until, sleep }) => {
    // The new signalling service must fetch these options from a player, in several pieces.
    const peers = await seat(4, { options: 'map'.repeat(50_000) });
    const leavers = [...new Set([0, returning])].map((player) => peers[player]);
    const stayers = peers.filter((peer) => !leavers.includes(peer));
    for (const { match } of leavers) {
      await playOn(stayers, 20);
      match.leave();
    }
    await sleep(500);
    const back = await join({ secret: peers[returning].match.secret });
    back.match.send({ type: 'add', n: 1 });
    await until(() => stayers.every(({ match }) => match.state.counts[returning] === 1));
    await playOn([back, ...stayers], 5);
    expect([back.match.player, commonHashes([back, ...stayers]).size]).toEqual([returning, 1]);
    await expect(enter({ secret: 'a guess' })).rejects.toMatchObject({ code: 'wrong-secret' });
  }),
);

test("a host's referee settles a desync between two", async () =>
  onStage(await udpStage({ referee: referee(ledger) }), async ({ seat, until, playOn }) => {
    const peers = await seat(2);
    peers[1].match.state.comings += 5;
    await until(() => peers[1].heard.reset.length > 0);
    await playOn(peers, 5);
    expect([peers[1].heard.desync[0].odd, commonHashes(peers).size]).toEqual([[1], 1]);
  }));

test('a host counts stray datagrams, refuses other rooms and a second host, and plays on', async () =>
  onStage(await udpStage(), async ({ seat, until, playOn, enter, address }) => {
    const peers = await seat(2);
    const socket = createSocket('udp4').bind(0, '127.0.0.1');
    for (const packet of ['', 'hello', Buffer.of(0x80)])
      socket.send(packet, Number(address.split(':')[1]), '127.0.0.1');
    const { dropped } = peers[0].transport;
    await until(() => dropped.stray === 2 && dropped.malformed === 1);
    socket.close();
    await expect(enter({ room: 'other', players: 2 })).rejects.toMatchObject({ code: 'no-room' });
    await expect(enter({ players: 2 }, udp(address, { host: true }))).rejects.toMatchObject({
      code: 'cannot-host',
    });
    await playOn(peers, 5);
  }));

test.each(['host', 'mesh'])('a lobby leads to a match with topology %s', async (topology) => {
  const address = await freeAddress();
  const open = () => openLobby(ledger, { transport: udp(address, { topology }), room: 'r', turns: 10 });
  const [owner, guest] = [await open(), await open()];
  guest.setReady(true);
  await expect.poll(() => owner.members.some(({ ready }) => ready)).toBe(true);
  owner.start();
  const matches = await Promise.all([owner.match, guest.match]);
  await expect
    .poll(() => matches.map(({ ending }) => ending?.reason), { timeout: 20_000 })
    .toEqual(['turns', 'turns']);
  expect(matches[0].hash).toBe(matches[1].hash);
});

test('mistakes are named', async () => {
  const address = await freeAddress();
  const joining = joinMatch(ledger, { transport: udp(address, { host: false }), room: 'r', players: 2 });
  await expect(joining).rejects.toThrow(`${address}: nobody hosts there`);
  for (const bad of ['7777', 'localhost', 'localhost:0', 'localhost:70000', 'ws://localhost:1'])
    expect(() => udp(bad)).toThrow('a UDP address looks like');
  expect(() => udp(address, { topology: 'ring' })).toThrow('topology must be host or mesh');
  expect(() => udp(address, { topology: 'mesh', referee: referee(ledger) })).toThrow('cannot have a referee');
});

test('terminal pong: chat arrives without escape codes, and a killed host is noticed', async () => {
  const address = await freeAddress();
  const { sleep } = realTime;
  const start = (name) => {
    const flags = ['--import=tsx', '--conditions=lockstep-source', 'examples/pong/terminal.ts'];
    const player = { child: spawn(process.execPath, [...flags, `--name=${name}`, address]), output: '' };
    player.child.stdout.on('data', (text) => {
      player.output += text;
    });
    return player;
  };
  const sees = (player, text) => expect.poll(() => player.output, { timeout: 40_000 }).toContain(text);
  const host = start('Ada\x1b[2J');
  let guest = host;
  try {
    await sees(host, 'Waiting');
    await sleep(500);
    guest = start('Bo');
    await sees(host, 'against Bo');
    host.child.stdin.write('good luck\r');
    await sees(guest, 'Ada [2J: good luck');
    host.child.kill('SIGKILL');
    expect(await once(guest.child, 'close')).toEqual([0, null]);
    expect(guest.output).toContain('Ada [2J left.');
  } finally {
    for (const { child } of [host, guest]) child.kill('SIGKILL');
  }
});
