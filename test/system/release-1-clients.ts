// Run by release-1.test.ts, with the folder that holds release 1. Today's code is reached only by its public paths.
import './isolated.ts';
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import * as todaysApi from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { startRelay } from 'lockstep-rts/server';
import { RTCPeerConnection } from 'node-datachannel/polyfill';
import { WebSocket } from 'ws';

const folder = process.argv[2];
const { webRtc } = await import(join(folder, 'src/p2p.ts'));

/** One game, built on either release. Its state depends on the order of all that it sees. */
function withGame(api) {
  const game = api.defineGame({
    name: 'sums',
    version: '1',
    turnMs: 20,
    commands: { add: { n: api.field.int(0, 1_000_000) }, finish: {} },
    init: ({ players, options }) => ({ sum: options?.start ?? 0, counts: players.map(() => 0) }),
    validate: (_state, command) => (command.n === 1_000_000 ? 'too much' : command),
    view: (state, player) => ({ count: state.counts[player] }),
    step(state, { commands, random, present, end }) {
      state.sum = (Math.imul(state.sum, 31) + random.int(0, 1000) + present.length) | 0;
      for (const { type, player, n } of commands) {
        if (type === 'finish') return end({ winner: player });
        state.sum = (Math.imul(state.sum, 31) + n + player) | 0;
        state.counts[player]++;
      }
    },
  });
  return { ...api, game };
}

const old = withGame(await import(join(folder, 'src/index.ts')));
const today = withGame(todaysApi);
assert.notEqual(old.joinMatch, today.joinMatch);

const scenario = (name, play) => test(name, { timeout: 60_000 }, play);

async function until(holds) {
  for (const deadline = Date.now() + 30_000; !holds(); await sleep(10))
    assert.ok(Date.now() < deadline, `never came true: ${holds}`);
}

async function todaysRelay(t, options = {}) {
  const relay = await startRelay({ port: 0, host: '127.0.0.1', ...options });
  t.after(() => relay.close());
  return relay;
}

/** Keeps what a match says. A player sends a numbered command on every turn until `finish`. */
function watch(t, match) {
  const peer = {
    match,
    hashes: new Map(),
    chat: [],
    desyncs: [],
    applied: [],
    sent: 0,
    isSending: match.player >= 0,
  };
  match.on('turn', ({ turn, hash, commands }) => {
    peer.hashes.set(turn, hash);
    for (const { type, player, n } of commands)
      if (type === 'add' && player === match.player) peer.applied.push(n);
    if (peer.isSending && !match.ending) match.send({ type: 'add', n: peer.sent++ });
  });
  match.on('chat', ({ text }) => peer.chat.push(text));
  match.on('desync', ({ message }) => peer.desyncs.push(message));
  match.on('end', () => {});
  t.after(() => match.leave());
  return peer;
}

const enter = async (t, release, transport, options) =>
  watch(t, await release.joinMatch(release.game, { transport, room: 'r', ...options }));

async function playOn(peers, turns = 20) {
  const goal = Math.max(...peers.map(({ match }) => match.turn)) + turns;
  await until(() => peers.every(({ match }) => match.turn >= goal || match.ending));
  for (const { match } of peers) assert.equal(match.ending, undefined);
}

async function chatAround(peers) {
  for (const [index, { match }] of peers.entries()) match.chat(`from ${index}`);
  await until(() => peers.every(({ chat }) => chat.length >= peers.length));
  for (const { chat } of peers)
    assert.deepEqual(
      chat.toSorted(),
      peers.map((_, index) => `from ${index}`),
    );
}

/** Ends the match by its rules. All agree on each turn and on the ending, and each command ran once, in order. */
async function finish(peers) {
  await playOn(peers);
  for (const peer of peers) peer.isSending = false;
  await until(() => peers.every(({ match }) => match.pending.length === 0));
  const [first] = peers;
  first.match.send({ type: 'finish' });
  await until(() => peers.every(({ match }) => match.ending));
  for (const { match, hashes, desyncs, applied, sent } of peers) {
    const { reason, turn, result } = match.ending;
    assert.deepEqual([reason, turn, result], ['finished', first.match.turn, { winner: first.match.player }]);
    assert.deepEqual(desyncs, []);
    assert.deepEqual(applied, [...Array(sent).keys()]);
    assert.ok(hashes.size >= 20);
    for (const [turn, hash] of hashes) assert.equal(hash, first.hashes.get(turn));
  }
}

for (const [name, first, second, late] of [
  ['old clients', old, old, old],
  ['an old and a new client, and an old late joiner', old, today, old],
  ['new clients, and an old late joiner', today, today, old],
  ['old clients, and a new late joiner', old, old, today],
]) {
  scenario(`a room of ${name}, with a spectator, chat and a pause`, async (t) => {
    const { url } = await todaysRelay(t);
    const sit = (release, options) => enter(t, release, release.webSocket(url), options);
    const setup = { players: 3, vacant: [2], options: { start: 7 } };
    const peers = await Promise.all([sit(first, { ...setup, seat: 0 }), sit(second, { ...setup, seat: 1 })]);
    await playOn(peers);
    peers.push(await sit(late, {}));
    assert.equal(peers[2].match.player, 2);
    await chatAround(peers);
    peers.push(await sit(late, { spectator: true }));
    peers[0].match.pause();
    await until(() => peers.every(({ match }) => match.status.kind === 'paused'));
    peers[1].match.resume();
    await finish(peers);
  });
}

scenario('an old client hears a private line only if it is named', async (t) => {
  const { url } = await todaysRelay(t);
  const sit = (release, options) => enter(t, release, release.webSocket(url), { players: 3, ...options });
  const first = sit(today, { seat: 0, spectatorChat: 'apart' });
  await sleep(500);
  const peers = await Promise.all([first, sit(old, { seat: 1 }), sit(old, { seat: 2 })]);
  const watcher = await sit(old, { spectator: true });
  watcher.match.chat('they are in the north');
  await playOn(peers);
  peers[0].match.chat('rush B', { to: [1] });
  peers[0].match.chat('good luck');
  await until(() => peers.every(({ chat }) => chat.includes('good luck')));
  await finish([...peers, watcher]);
  assert.deepEqual(
    [peers[1].chat, peers[2].chat, watcher.chat],
    [['rush B', 'good luck'], ['good luck'], ['they are in the north']],
  );
});

for (const [name, creator, joiner] of [
  ['from an old client to a new one', old, today],
  ['from a new client to an old one', today, old],
]) {
  scenario(`large options pass ${name}, within a small limit on the backlog`, async (t) => {
    const { url } = await todaysRelay(t, { limits: { backlogBytes: 256 * 1024 } });
    const map = Uint8Array.from({ length: 10_000_000 }, (_, at) => at % 251);
    const first = await enter(t, creator, creator.webSocket(url), {
      players: 2,
      vacant: [1],
      options: { map },
    });
    const second = await enter(t, joiner, joiner.webSocket(url), {});
    assert.ok(Buffer.from(second.match.setup.options.map).equals(map));
    await finish([first, second]);
  });
}

scenario("an old client plays in a new client's adaptive room", async (t) => {
  const { url } = await todaysRelay(t);
  const creator = await enter(t, today, today.webSocket(url), {
    players: 2,
    vacant: [1],
    lateness: 'adaptive',
  });
  await finish([creator, await enter(t, old, old.webSocket(url), {})]);
});

scenario('an old client resumes after a broken connection, and is refused by code', async (t) => {
  const { url } = await todaysRelay(t);
  const sockets = [];
  const transport = old.webSocket(url, { connect: () => sockets[sockets.push(new WebSocket(url)) - 1] });
  const peers = await Promise.all(
    [transport, old.webSocket(url)].map((way) => enter(t, old, way, { players: 2 })),
  );
  await playOn(peers);
  sockets[0].terminate();
  await assert.rejects(enter(t, old, old.webSocket(url), {}), { code: 'room-full' });
  await finish(peers);
  assert.equal(sockets.length, 2);
});

scenario('a lobby of old and new clients', async (t) => {
  const { url } = await todaysRelay(t);
  const lobbies = [];
  for (const [index, { openLobby, game, webSocket }] of [old, today, old, old].entries()) {
    lobbies.push(
      await openLobby(game, { transport: webSocket(url), room: 'r', players: 4, name: `p${index}` }),
    );
    t.after(() => lobbies[index].leave());
  }
  const [owner, , guest] = lobbies;
  const unwanted = lobbies[3];
  const staying = lobbies.slice(0, 3);
  const kicked = assert.rejects(unwanted.match, { code: 'kicked' });
  await until(() => owner.members.length === 4);
  owner.kick(unwanted.self);
  await kicked;

  const heard = [];
  for (const lobby of staying) lobby.on('chat', ({ name, text }) => heard.push(`${name}: ${text}`));
  guest.setProfile({ name: 'Ada' });
  owner.setOptions({ start: 9 });
  await until(() =>
    staying.every(({ options, members }) => options?.start === 9 && members[2].name === 'Ada'),
  );
  guest.chat('ready?');
  await until(() => heard.length === 3);
  assert.deepEqual(heard, Array(3).fill('Ada: ready?'));
  for (const lobby of staying) lobby.setReady();
  await until(() => owner.members.every(({ ready }) => ready));
  owner.start();
  const peers = await Promise.all(staying.map(async (lobby) => watch(t, await lobby.match)));
  for (const { match } of peers)
    assert.deepEqual([match.setup.players.length, match.setup.options], [3, { start: 9 }]);
  await finish(peers);
});

scenario("an old thin client and a new one, under today's referee", async (t) => {
  const results = [];
  const referee = today.referee(today.game, { onResult: ({ result }) => results.push(result) });
  const { url } = await todaysRelay(t, { referee });
  const clients = await Promise.all(
    [old, today].map(({ joinView, game, webSocket }, seat) =>
      joinView(game, { transport: webSocket(url), room: 'r', players: 2, seat }),
    ),
  );
  for (const client of clients) t.after(() => client.leave());
  const [thin, other] = clients;
  const refusals = [];
  thin.on('refused', ({ reason }) => refusals.push(reason));
  for (const n of [1, 1_000_000, 2]) thin.send({ type: 'add', n });
  await until(() => thin.view.count === 2 && refusals.length > 0);
  assert.deepEqual([refusals, other.view], [['too much'], { count: 0 }]);
  other.send({ type: 'finish' });
  await until(() => thin.ending && results.length > 0);
  assert.deepEqual([thin.ending.result, ...results], [{ winner: 1 }, { winner: 1 }]);
});

const direct = (configuration) => new RTCPeerConnection({ ...configuration, bindAddress: '127.0.0.1' });

/** As behind a strict NAT: no address of the other end is of any use, so the relay carries the match. */
function blocked(configuration) {
  const connection = direct(configuration);
  const describe = connection.setRemoteDescription.bind(connection);
  return Object.assign(connection, {
    addIceCandidate: async () => {},
    setRemoteDescription: ({ type, sdp }) => describe({ type, sdp: sdp.replace(/^a=candidate.*\r\n/gm, '') }),
  });
}

for (const topology of ['mesh', 'host']) {
  for (const connect of [direct, blocked]) {
    scenario(
      `an old WebRTC ${topology}, ${connect.name}, signals through the relay and takes a player back`,
      async (t) => {
        const { url } = await todaysRelay(t);
        // In release 1, a mesh that only the relay carries waits out this timeout for a peer that has left.
        const setup = { players: 3, timeoutMs: 5000 };
        const sit = async (options) => {
          const transport = webRtc(url, { topology, connect });
          return Object.assign(await enter(t, old, transport, { ...setup, ...options }), { transport });
        };
        // Each of three pairs of a mesh, or of two with a host, is counted at both ends.
        const ends = connect === blocked ? 0 : { mesh: 6, host: 4 }[topology];
        const connected = () =>
          until(() => peers.reduce((sum, { transport }) => sum + transport.directPeers, 0) === ends);
        // The first to arrive hosts, and a host cannot leave.
        const host = sit({ seat: 0 });
        await sleep(500);
        const peers = await Promise.all([host, sit({ seat: 1 }), sit({ seat: 2 })]);
        await playOn(peers);
        await connected();
        await chatAround(peers);

        const { match: leaver } = peers.pop();
        leaver.leave();
        await playOn(peers);
        peers.push(await sit({ secret: leaver.secret }));
        assert.equal(peers[2].match.player, 2);
        await connected();
        await finish(peers);
      },
    );
  }
}

for (const signal of ['SIGTERM', 'SIGKILL']) {
  scenario(
    `a match outlives the old relay's ${signal}, on today's with the same port and data`,
    async (t) => {
      const data = mkdtempSync(join(folder, 'data-'));
      const command = [
        join(folder, 'src/cli/main.ts'),
        'relay',
        '--json',
        '--host=127.0.0.1',
        '--port=0',
        `--data=${data}`,
      ];
      const oldRelay = spawn(process.execPath, [...process.execArgv, ...command, '--log-level=error'], {
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      t.after(() => oldRelay.kill('SIGKILL'));
      const [line] = await once(createInterface(oldRelay.stdout), 'line');
      const { url, port } = JSON.parse(line);
      const setup = { players: 3, vacant: [2] };
      const peers = await Promise.all(
        [0, 1].map((seat) => enter(t, old, old.webSocket(url), { ...setup, seat })),
      );
      await playOn(peers);

      oldRelay.kill(signal);
      await once(oldRelay, 'close');
      const relay = await todaysRelay(t, { port, data });
      await playOn(peers);
      peers.push(await enter(t, today, today.webSocket(url), {}));
      await finish(peers);

      await relay.close();
      const replays = readdirSync(data).filter((name) => name.endsWith('.lsr'));
      assert.equal(replays.length, 1);
      const verification = verifyReplay(today.game, readFileSync(join(data, replays[0])));
      assert.deepEqual([verification.ok, verification.hash], [true, peers[0].match.hash]);
    },
  );
}

for (const [who, releases, expected] of [
  ['only old players', [old, old], { reason: 'unknown', agreed: false, claims: [] }],
  ['an old player and a new one', [old, today], { reason: 'finished', agreed: false, claims: [[1]] }],
  [
    'an old player and two new ones',
    [old, today, today],
    { reason: 'finished', agreed: true, claims: [[1, 2]] },
  ],
])
  scenario(`the report of a match with ${who} claims no more than the relay knows`, async (t) => {
    const reports = [];
    const { url } = await todaysRelay(t, { onEnd: (report) => reports.push(report) });
    const players = releases.length;
    const peers = await Promise.all(
      releases.map((each, seat) => enter(t, each, each.webSocket(url), { players, seat })),
    );
    await playOn(peers, 3);
    peers[0].match.send({ type: 'finish' });
    await until(() => reports.length > 0);
    const [{ reason, agreed, claims, result }] = reports;
    assert.deepEqual({ reason, agreed, claims: claims.map(({ seats }) => seats) }, expected);
    assert.deepEqual(result, agreed ? { winner: 0 } : undefined);
  });
