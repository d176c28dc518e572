import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT, UnsecuredJWT } from 'jose';
import { webSocket } from 'lockstep-rts';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { referee } from '../../match/referee.ts';
import { clientAddress } from '../../server/connections/address.ts';
import {
  expectOneHistory,
  game,
  helloOf,
  memoryLogger,
  metric,
  player,
  playOn,
  rawClient,
  relayWith,
  scratch,
  table,
  until,
} from './support.ts';

describe('starting and closing', () => {
  test('listens on loopback, plays a match, and reports its health and metrics', async () => {
    const relay = await relayWith();
    expect(relay.url).toBe(`ws://127.0.0.1:${relay.port}`);
    const players = await table([relay.url, relay.url, relay.url]);
    await playOn(players);
    await expectOneHistory(players);
    expect((await fetch(`http://127.0.0.1:${relay.port}/healthz`)).status).toBe(200);
    expect([await metric(relay, 'rooms'), await metric(relay, 'connections')]).toEqual([1, 3]);
    expect(await metric(relay, 'messages_received_total')).toBeGreaterThan(10);
    await relay.close();
    await until(() => players.every(({ match }) => match.ending));
    expect(players[0].match.ending.error.code).toBe('relay-closed');
  });

  test('a logger that throws stops no match', async () => {
    const fail = () => {
      throw new Error('no space left on device');
    };
    const relay = await relayWith({ logger: { debug: fail, info: fail, warn: fail, error: fail } });
    await playOn(await table([relay.url]), 2);
  });

  test('a port in use is one clear line', async () => {
    const { port } = await relayWith();
    const refusal = { code: 'port-in-use', message: `port ${port} on 127.0.0.1 is already in use` };
    await expect(relayWith({ port })).rejects.toMatchObject(refusal);
    await expect(relayWith({ server: createServer().listen(port, '127.0.0.1') })).rejects.toMatchObject(
      refusal,
    );
  });

  test.each([
    [{ port: 70_000 }, 'port must be'],
    [{ host: '' }, 'host must'],
    [{ data: 'a', redis: 'b' }, 'not both'],
    [{ redis: 'localhost' }, 'a Redis address looks like'],
    [{ tokenSecret: '' }, 'at least 32'],
    [{ tokenAudience: 'relay' }, 'needs a tokenSecret'],
    [{ origins: ['example.com'] }, 'an origin looks like'],
    [{ path: 'relay' }, 'a path looks like'],
    [{ advertise: '10.0.0.2' }, 'advertise looks like'],
    [{ limits: { room: 1 } }, 'no limit "room"'],
    [{ limits: { rooms: 0 } }, 'limits.rooms must be'],
  ])('refuses %j', (options, message) => expect(relayWith(options)).rejects.toThrow(message));

  test("shares a user's server with its pages and its other sockets, and leaves it open", async () => {
    const server = createServer((_, response) => response.end('mine'));
    const others = new WebSocketServer({ noServer: true });
    server.on('upgrade', (request, stream, head) => {
      if (request.url === '/chat')
        others.handleUpgrade(request, stream, head, (socket) => socket.close(4000));
    });
    const relay = await relayWith({ server, path: '/relay' });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    await playOn(await table([relay.url, `${relay.url}?v=2`]));
    expect(await (await rawClient(`ws://127.0.0.1:${relay.port}/chat`)).closed).toBe(4000);
    expect(await relay.metrics()).toContain('lockstep_rooms 1');
    await relay.close();
    expect(await (await fetch(`http://127.0.0.1:${relay.port}/healthz`)).text()).toBe('mine');
  });

  test('a referee refuses another game, and follows a room through a restart', async () => {
    const results = [];
    const options = {
      data: scratch(),
      referee: referee(game, { onResult: (result) => results.push(result) }),
    };
    const first = await relayWith(options);
    const other = { ...game, version: '2' };
    await expect(player(first.url, { game: other, players: 1 })).rejects.toMatchObject({
      code: 'version-mismatch',
    });
    const players = await table([first.url, first.url]);
    await playOn(players);
    await first.close();
    await relayWith({ ...options, port: first.port });
    await playOn(players, 20);
    await expectOneHistory(players);
    players[1].match.send({ type: 'finish' });
    await until(() => results.length > 0 && players[0].match.ending);
    expect(results).toMatchObject([{ room: 'r', result: { winner: 1 }, hash: players[0].match.hash }]);
  });
});

describe('join tokens', () => {
  const tokenSecret = 'thirty-two bytes, or a few more..';
  const mint = (claims, { expiry = '1h', secret = tokenSecret } = {}) =>
    new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime(expiry)
      .sign(Buffer.from(secret));

  test('a bad one is refused before any room exists, and is not logged', async () => {
    const logger = memoryLogger();
    const relay = await relayWith({ tokenSecret, logger });
    const timeless = new SignJWT({ room: 'r' })
      .setProtectedHeader({ alg: 'HS256' })
      .sign(Buffer.from(tokenSecret));
    const expired = await mint({ room: 'r' }, { expiry: 1 });
    const cases = [
      ['no-token', undefined],
      ['bad-token', 'nonsense'],
      ['bad-token', await mint({ room: 'r' }, { secret: 'x'.repeat(32) })],
      ['bad-token', await mint({ room: 'r' }, { secret: 'x'.repeat(32), expiry: 1 }), { secret: 'any' }],
      ['bad-token', new UnsecuredJWT({ room: 'r' }).setExpirationTime('1h').encode()],
      ['bad-token', await timeless],
      ['bad-token', await mint({})],
      ['bad-token', await mint({ room: 'other' })],
      ['bad-token', await mint({ room: 'r', role: 'spectator' })],
      ['bad-token', await mint({ room: 'r', seat: 0 }), { spectator: true }],
      ['bad-token', await mint({ room: 'r', seat: 1 }), { seat: 0 }],
      ['bad-token', await mint({ room: 'r', seat: '1' })],
      ['token-expired', expired],
      ['token-expired', expired, { secret: 'any' }],
    ];
    for (const [code, token, options] of cases)
      await expect(player(relay.url, { players: 2, token, ...options })).rejects.toMatchObject({ code });
    expect(await metric(relay, 'rooms_created_total')).toBe(0);
    expect(logger.lines).toHaveLength(1 + cases.length);
    expect(JSON.stringify(logger.lines)).not.toContain('eyJ');
  });

  test('one that names a seat gives that seat; once expired, it is good only for coming back to it', async () => {
    const relay = await relayWith({ tokenSecret });
    const tokens = await Promise.all([1, 0].map((seat) => mint({ room: 'r', seat })));
    const players = await Promise.all(
      tokens.map((token) => player(relay.url, { players: 3, vacant: [2], token })),
    );
    expect(players.map(({ match }) => match.player)).toEqual([1, 0]);
    const watcher = await player(relay.url, {
      spectator: true,
      token: await mint({ room: 'r', role: 'spectator' }),
    });
    expect(watcher.match.player).toBe(-1);

    const token = await mint({ room: 'r' }, { expiry: 1 });
    await expect(player(relay.url, { token })).rejects.toMatchObject({ code: 'token-expired' });
    await expect(player(relay.url, { token, secret: 'a guess' })).rejects.toMatchObject({
      code: 'wrong-secret',
    });
    const back = await player(relay.url, { token, secret: players[0].match.secret });
    expect(back.match.player).toBe(1);
  });

  test.each([tokenSecret, undefined])(
    'the log says at the start whether they are required',
    async (secret) => {
      const logger = memoryLogger();
      await relayWith({ tokenSecret: secret, logger });
      expect(logger.lines).toMatchObject([{ level: 'info', tokensRequired: secret !== undefined }]);
    },
  );

  test("the minter's clock may be a little ahead, but an expiry is exact", async () => {
    const { url } = await relayWith({ tokenSecret });
    const now = Math.floor(Date.now() / 1000);
    const join = async (claims, options) =>
      player(url, { players: 1, token: await mint({ room: 'r', ...claims }, options) });
    await expect(join({ nbf: now + 300 })).rejects.toMatchObject({ code: 'bad-token' });
    await expect(join({}, { expiry: now - 1 })).rejects.toMatchObject({ code: 'token-expired' });
    await playOn([await join({ nbf: now + 20 })], 1);
  });

  test('an audience can be required, also of an expired token', async () => {
    const { url } = await relayWith({ tokenSecret, tokenAudience: 'relay' });
    const token = await mint({ room: 'r', aud: ['shop', 'relay'] });
    const { secret } = (await player(url, { players: 1, token })).match;
    for (const aud of [undefined, 'shop'])
      for (const expiry of ['1h', 1]) {
        const joining = player(url, { secret, token: await mint({ room: 'r', aud }, { expiry }) });
        await expect(joining).rejects.toMatchObject({
          code: 'bad-token',
          message: expect.stringContaining('aud'),
        });
      }
  });

  test('names that UTF-8 would change match their tokens, and are rooms of their own', async () => {
    const logger = memoryLogger();
    const { url } = await relayWith({ tokenSecret, logger });
    const names = ['r', '\ufeffr', '€\ufeff\ufeffé😀', 'r\ud83d', 'r\ud83e', '\ude00r', 'r\ufffd'];
    for (const room of names) await player(url, { room, players: 1, token: await mint({ room }) });
    expect(logger.lines.filter(({ message }) => message === 'room created').map(({ room }) => room)).toEqual(
      names,
    );
  });

  test('what follows a hello waits for its admission, in order', async () => {
    const relay = await relayWith({ tokenSecret, data: scratch() });
    const client = await rawClient(relay.url);
    client.say(helloOf({ players: 2, token: await mint({ room: 'r' }) }));
    for (let n = 0; n < 100; n++) client.say({ kind: 'side', peer: 0, bytes: Uint8Array.of(n) });
    const echoed = () => client.heard.filter(({ kind, peer }) => kind === 'side' && peer === 0);
    await until(() => echoed().length === 100);
    expect(echoed().map(({ bytes }) => bytes[0])).toEqual(Array.from({ length: 100 }, (_, n) => n));
  });
});

describe('who may connect', () => {
  test('only listed pages, and programs that are not pages', async () => {
    const { url } = await relayWith({ origins: ['https://Example.com:443/'] });
    const from = (origin) => webSocket(url, { connect: (address) => new WebSocket(address, { origin }) });
    for (const origin of ['https://example.com.evil.test', 'http://example.com', 'null'])
      await expect(player(from(origin), { players: 1 })).rejects.toThrow('403');
    await playOn(await table([from('https://example.com'), url]), 2);
  });

  test('nobody passes for another relay', async () => {
    const { url } = await relayWith();
    const headers = { 'x-lockstep-key': 'a guess', 'x-lockstep-address': '192.0.2.1' };
    await expect(rawClient(url, { headers })).rejects.toThrow('403');
  });

  test.each([
    ['::ffff:192.0.2.1', undefined, 0, '192.0.2.1'],
    ['192.0.2.1', '192.0.2.9', 0, '192.0.2.1'],
    ['192.0.2.1', '192.0.2.8, 192.0.2.9', 1, '192.0.2.9'],
    ['192.0.2.1', '192.0.2.8, 192.0.2.9', 2, '192.0.2.8'],
    ['192.0.2.1', '192.0.2.9:5678', 1, '192.0.2.9'],
    ['192.0.2.1', '[2001:db8::1]:5678', 1, '2001:db8:0:0::/64'],
    ['192.0.2.1', '[2001:db8::1]', 1, '2001:db8:0:0::/64'],
    ['192.0.2.1', 'nonsense', 1, '192.0.2.1'],
    ['2001:db8::1', undefined, 1, '2001:db8:0:0::/64'],
    ['::1', '2001:0DB8:0:7:1:2:3:4', 1, '2001:db8:0:7::/64'],
  ])('%s forwarding %s, behind %i proxies, counts as %s', (remoteAddress, forwarded, proxies, address) => {
    const request = { socket: { remoteAddress }, headers: { 'x-forwarded-for': forwarded } };
    expect(clientAddress(request, proxies)).toBe(address);
  });
});
