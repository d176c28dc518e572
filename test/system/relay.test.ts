// Real relay processes, and a real redis-server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { webSocket } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { sha256 } from '../../server/stores/store.ts';
import { dialWebSocket } from '../../transport/relay/web-socket.ts';
import { relayedHost } from '../links/relayed.ts';
import { freePort } from '../server/redis-server.ts';
import { storeSuite } from '../server/store-suite.ts';
import {
  contextWith,
  expectOneHistory,
  game,
  metric,
  player,
  playOn,
  relayProcess,
  relayWith,
  scratch,
  spawnRelay,
  table,
  until,
} from '../server/support.ts';
import { prepareRedis as prepare } from './redis-place.ts';

const KEY = `lockstep:{${sha256('r')}}`;

/** As a load balancer does, it sends each new connection to the next relay. */
function balanced(...relays) {
  const sockets = [];
  const connect = () => sockets[sockets.push(new WebSocket(relays[sockets.length % relays.length].url)) - 1];
  return Object.assign(webSocket(relays[0].url, { connect }), { cut: () => sockets.at(-1).terminate() });
}

/** Relay `a` owns the room, with the first player on it; the second is piped through `b`. */
async function twoRelays({ roam = true, ...options } = {}) {
  const redis = await prepare();
  const [a, b] = await Promise.all(
    [0, 1].map(() => relayProcess(['--port', '0', '--redis', redis.server.url])),
  );
  const transports = [roam ? balanced(a, b) : balanced(a), balanced(b)];
  const first = player(transports[0], { players: 2, ...options });
  await until(async () => (await metric(a, 'rooms')) === 1);
  const players = await Promise.all([first, player(transports[1])]);
  await playOn(players, 20);
  expect([await metric(b, 'rooms'), await metric(b, 'piped_connections')]).toEqual([0, 1]);
  const expectSoundLog = async () => {
    const log = await expectOneHistory(players);
    const { ok, turn } = verifyReplay(game, await redis.read(`${KEY}:log`));
    expect(ok).toBe(true);
    expect(turn).toBeGreaterThanOrEqual(log.length);
  };
  return { ...redis, a, b, transports, players, expectSoundLog };
}

test('a hosting player and its guests find each other through two relays, and outlive the one that signals', async () => {
  const { server } = await prepare();
  const [a, b] = await Promise.all([0, 1].map(() => relayProcess(['--port', '0', '--redis', server.url])));
  let dials = 0;
  const roaming = (events) => dialWebSocket(dials++ === 0 ? a.url : b.url)(events);
  const host = player(relayedHost(roaming), { players: 2 });
  await until(async () => (await metric(a, 'rooms')) === 1);
  const players = await Promise.all([host, player(relayedHost(b.url))]);
  await playOn(players);
  expect([await metric(b, 'rooms'), await metric(b, 'piped_connections')]).toEqual([0, 1]);
  a.child.kill('SIGKILL');
  await playOn(players, 40);
  await playOn([await player(relayedHost(b.url), { spectator: true })]);
  await expectOneHistory(players);
});

describe('the Redis store', () => {
  storeSuite(prepare, { isDurable: true });

  test('names the owner while its lease lasts, and takes no write from it once another has the room', async () => {
    const { open, client, read } = await prepare();
    const [one, two] = [await open(contextWith(), 'one'), await open(contextWith(), 'two')];
    onTestFinished(() => Promise.all([one.close(), two.close()]));
    let losses = 0;
    const { lease } = await one.acquire('r', () => losses++);
    await lease.write(0, Uint8Array.of(1), Uint8Array.of(1));
    expect(await two.acquire('r', () => {})).toEqual({ owner: { url: 'ws://one', key: 'one' } });
    await until(async () => {
      await client.hSet(KEY, 'until', 0);
      return (await two.acquire('r', () => {})).lease;
    });
    await expect(lease.write(1, Uint8Array.of(2), Uint8Array.of(2))).rejects.toThrow('another relay');
    await lease.finish();
    expect([losses, [...(await read(`${KEY}:log`))]]).toEqual([1, [1]]);
  });

  test('one that cannot be reached is one line, without its password', async () => {
    const port = await freePort();
    const error = await relayWith({ redis: `redis://:hunter2@127.0.0.1:${port}` }).catch((thrown) => thrown);
    expect(error.message).toBe(
      `cannot reach Redis at 127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}`,
    );
  });

  test('while Redis is frozen past the lease, rooms wait and say so; broken connections lose nothing', async () => {
    const { server, client, options } = await prepare();
    const relay = await relayWith(options);
    const players = await table([relay.url, relay.url]);
    await playOn(players);
    server.child.kill('SIGSTOP');
    await until(() => players.every(({ match }) => match.status.waitingFor[0]?.cause === 'store'));
    await until(() => !relay.healthy);
    server.child.kill('SIGCONT');
    for (let round = 0; round < 3; round++) {
      await playOn(players);
      await client.sendCommand(['SCRIPT', 'FLUSH']);
      await until(async () => (await client.sendCommand(['CLIENT', 'KILL', 'TYPE', 'normal'])) === 1);
    }
    await playOn(players, 20);
    await expectOneHistory(players);
    expect(await metric(relay, 'rooms_restored_total')).toBe(0);
  });
});

describe('two relays on one Redis', () => {
  test.each(['SIGKILL', 'SIGTERM'])('after %s to the owner, play resumes within 5 s', async (signal) => {
    const { a, b, players, expectSoundLog } = await twoRelays();
    const killedAtMs = performance.now();
    a.child.kill(signal);
    await playOn(players, 15);
    const gapMs = performance.now() - killedAtMs;
    console.log(`${signal}: 15 more turns after ${Math.round(gapMs)} ms`);
    expect(gapMs).toBeLessThan(5000);
    await expectSoundLog();
    expect(await metric(b, 'rooms_restored_total')).toBe(1);
    expect(await a.exited).toEqual(signal === 'SIGTERM' ? [0, null] : [null, signal]);
  });

  test('an owner that wakes past its lease, with a player still on it, seals no turn twice', async () => {
    // With `skip`, the old owner seals on its own clock as soon as it wakes.
    const { a, b, transports, players, expectSoundLog } = await twoRelays({ roam: false, lateness: 'skip' });
    a.child.kill('SIGSTOP');
    transports[1].cut();
    await until(async () => (await metric(b, 'rooms')) === 1);
    a.child.kill('SIGCONT');
    await playOn(players, 30);
    await expectSoundLog();
    expect(await metric(a, 'rooms_closed_total{code="lease-lost"}')).toBe(1);
    expect(await metric(a, 'piped_connections')).toBe(1);
  });

  test('players leave a frozen owner by themselves, and its waking changes nothing', async () => {
    const { a, players, expectSoundLog } = await twoRelays({ lateness: 'skip' });
    a.child.kill('SIGSTOP');
    await playOn(players, 30);
    a.child.kill('SIGCONT');
    await until(async () => (await metric(a, 'rooms')) === 0);
    await playOn(players);
    await expectSoundLog();
  });

  test("a newcomer waits out a dead owner's lease, and a large snapshot passes a pipe", async () => {
    const { options } = await prepare();
    const [a, b, c] = [
      await relayProcess(['--port', '0', '--redis', options.redis]),
      await relayWith(options),
      await relayWith(options),
    ];
    const padding = Uint32Array.from({ length: 150_000 }, (_, index) => Math.imul(index, index * 0x9e3779b1));
    const large = { ...game, init: (context) => ({ ...game.init(context), padding: padding.slice() }) };
    const first = await player(balanced(a, b), { game: large, players: 2, vacant: [1] });
    await playOn([first], 50);
    a.child.kill('SIGKILL');
    const late = await player(c.url, { game: large });
    await playOn([first, late]);
    expect(late.match.player).toBe(1);
    expect((await metric(b, 'piped_connections')) + (await metric(c, 'piped_connections'))).toBe(1);
  });
});

test('without a referee too, a relay killed three times on one --data loses nothing', async () => {
  const flags = ['--port', String(await freePort()), '--data', scratch()];
  let relay = await relayProcess(flags);
  const players = await table([relay.url, relay.url, relay.url, relay.url]);
  for (let kill = 0; kill < 3; kill++) {
    await playOn(players, 25);
    relay.child.kill('SIGKILL');
    await relay.exited;
    relay = await relayProcess(flags);
  }
  await playOn(players, 25);
  await expectOneHistory(players);
});

test('with its log on a full disk, a relay plays on, and stops when told', async () => {
  const full = openSync('/dev/full', 'w');
  const child = spawnRelay(['--port', '0', '--json'], {}, ['ignore', 'pipe', full]);
  closeSync(full);
  onTestFinished(() => void child.kill('SIGKILL'));
  const { url } = JSON.parse(await once(child.stdout, 'data'));
  await playOn(await table([url, url]));
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('with a log that nobody reads, a relay plays on, and stops when told', async () => {
  const child = spawnRelay(['--port', '0', '--json', '--log-level', 'debug', '--origins', 'https://a.test']);
  onTestFinished(() => void child.kill('SIGKILL'));
  const { url } = JSON.parse(await once(child.stdout, 'data'));
  // Each refusal is a line, and together they are more than a pipe holds.
  for (let n = 0; n < 2000; n++) await once(new WebSocket(url, { origin: 'https://b.test' }), 'error');
  await playOn(await table([url, url]));
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test("a relay runs on a user's HTTPS server", async () => {
  const [keyFile, certFile] = ['key.pem', 'cert.pem'].map((name) => join(scratch(), name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=relay -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile], { stdio: 'pipe' });
  const cert = readFileSync(certFile);
  const server = createServer({ key: readFileSync(keyFile), cert }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { url } = await relayWith({ server });
  expect(url).toMatch(/^wss:/);
  const transport = webSocket(url, { connect: (address) => new WebSocket(address, { ca: cert }) });
  await playOn(await table([transport, transport]));
});
