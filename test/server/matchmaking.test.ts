import { once } from 'node:events';
import { decodeJwt, SignJWT } from 'jose';
import { defineGame, joinMatch, listRooms, openLobby, quickMatch, referee, webSocket } from 'lockstep-rts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { fromMatchmaking, toMatchmaking } from '../../engine/matchmaking/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { read } from '../support/sources.ts';
import { game, metric, player, relayWith, scratch, until } from './support.ts';

/** Its promise gives the match, or the error. */
function seek({ url }, options = {}) {
  const aborter = new AbortController();
  onTestFinished(() => aborter.abort());
  const transport = webSocket(url);
  const found = quickMatch(options.game ?? game, {
    transport,
    players: 2,
    signal: aborter.signal,
    ...options,
  });
  found.then(
    (match) => onTestFinished(() => match.on('end', () => {}) && match.leave()),
    () => {},
  );
  return Object.assign(
    found.catch((error) => error),
    { cancel: () => aborter.abort() },
  );
}

const waiting = (relay, count) => until(async () => (await metric(relay, 'waiting_players')) === count);
const list = ({ url }, options = {}) => listRooms(game, { transport: webSocket(url), ...options });

test('a relay pairs players, who keep their places across its restart', async () => {
  const first = await relayWith();
  const early = [0, 1].map(() => seek(first, { players: 3 }));
  await waiting(first, 2);
  await first.close();
  const second = await relayWith({ port: first.port });
  const matches = await Promise.all([...early, seek(second, { players: 3 })]);
  expect(matches.map(({ player }) => player).sort()).toEqual([0, 1, 2]);
  expect([await metric(second, 'pairings_total'), await metric(second, 'waiting_players')]).toEqual([1, 0]);
});

test('a stored room is listed again once its players are back', async () => {
  const data = scratch();
  const first = await relayWith({ data });
  await player(first.url, { players: 1, listed: true, listing: { map: 'isle' } });
  const before = await list(first);
  expect(before).toMatchObject([{ room: 'r', started: true, data: { map: 'isle' } }]);
  await first.close();
  const second = await relayWith({ data, port: first.port });
  await vi.waitFor(async () => expect(await list(second)).toEqual(before), 10_000);
});

test.each([
  ['waiting', /the relay is at its limit of 2 waiting players/],
  ['waitingPerAddress', /this address is at its limit of 2 waiting players/],
])('past the limit %s, a player is refused until another goes', async (limit, message) => {
  const relay = await relayWith({ limits: { [limit]: 2 } });
  const [first] = ['a', 'b'].map((queue) => seek(relay, { queue }));
  await waiting(relay, 2);
  expect(await seek(relay)).toMatchObject({ code: 'queue-full', message: expect.stringMatching(message) });
  first.cancel();
  await waiting(relay, 1);
  expect(await seek(relay, { queue: 'b' })).toMatchObject({ player: 1 });
});

test("a game that the relay's referee does not run is refused in the end", async () => {
  const relay = await relayWith({ referee: referee(defineGame({ ...game, version: 'other' })) });
  expect(await seek(relay, { players: 1 })).toMatchObject({ code: 'version-mismatch' });
});

describe('with tokens', () => {
  const tokenSecret = 'thirty-two bytes, or a few more..';
  const mint = (claims, expiry = '1h') =>
    new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime(expiry)
      .sign(Buffer.from(tokenSecret));

  test('each grant opens one thing and no other', async () => {
    const relay = await relayWith({ tokenSecret });
    const codes = async (token) => {
      const joining = joinMatch(game, { transport: webSocket(relay.url), room: 'r', players: 1, token });
      const outcomes = [
        list(relay, { token }),
        seek(relay, { players: 1, token }),
        joining.then((m) => m.leave()),
      ];
      return Promise.all(outcomes.map(async (each) => (await each.catch((error) => error))?.code ?? 'ok'));
    };
    const bad = 'bad-token';
    expect(await codes(undefined)).toEqual(['no-token', 'no-token', 'no-token']);
    expect(await codes(await mint({ list: true }))).toEqual(['ok', bad, bad]);
    expect(await codes(await mint({ queue: true }))).toEqual([bad, 'ok', bad]);
    expect(await codes(await mint({ room: 'r' }))).toEqual([bad, bad, 'ok']);
    expect(await codes(await mint({ list: 'yes', queue: 3 }))).toEqual([bad, bad, bad]);
    expect(await codes(await mint({ queue: true, role: 'spectator' }))).toEqual([bad, bad, bad]);
    expect(await codes(await mint({ queue: true, more: 'x'.repeat(2900) }))).toEqual([bad, bad, bad]);
    expect(await codes(await mint({ list: true, queue: true }, 1))).toEqual([
      'token-expired',
      'token-expired',
      bad,
    ]);
  });

  test("a token's queue replaces the player's, and cannot be entered by name", async () => {
    const relay = await relayWith({ tokenSecret });
    const enter = async (name, claim, queue) =>
      seek(relay, { name, queue, token: await mint({ queue: claim }) });
    const gold = enter('gold', 'gold', 'bronze');
    void enter('bronze', 'bronze', 'gold');
    void enter('unranked', true, 'gold');
    await waiting(relay, 3);
    await enter('gold too', 'gold', undefined);
    expect((await gold).members.map(({ name }) => name)).toEqual(['gold', 'gold too']);
  });

  test('the room gets the rest of the token, and the seat can be taken back with it', async () => {
    const relay = await relayWith({ tokenSecret, tokenAudience: 'relay' });
    const rest = { sub: 'ada', aud: 'relay', rating: [1500] };
    const token = await mint({ ...rest, queue: 'gold', list: true, room: 'other', seat: 5 });
    const first = seek(relay, { token });
    await waiting(relay, 1);
    await seek(relay, { token: await mint({ aud: 'relay', queue: 'gold' }) });
    const match = await first;
    const { room, secret } = match;
    expect(decodeJwt(match.token)).toEqual({ ...rest, room, seat: 0, exp: decodeJwt(token).exp });
    match.leave();
    expect((await player(relay.url, { room, secret, token: match.token })).match.player).toBe(0);
  });

  test('a token that expires in the queue still gets its match, but no more pages', async () => {
    const relay = await relayWith({ tokenSecret });
    const token = await mint({ queue: true, list: true }, '30s');
    const transport = webSocket(relay.url);
    const first = seek(relay, { token });
    await waiting(relay, 1);
    await listRooms(game, { transport, token });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 40_000 });
    onTestFinished(() => void vi.useRealTimers());
    await expect(listRooms(game, { transport, token })).rejects.toMatchObject({ code: 'token-expired' });
    await seek(relay, { token: await mint({ queue: true }) });
    expect(await first).toMatchObject({ player: 0 });
  });

  test('a token fixes the setup, and is paired only with those that fix the same', async () => {
    const reports = [];
    const relay = await relayWith({ tokenSecret, onEnd: (report) => reports.push(report) });
    const ranked = { players: 2, seed: 9, timeoutMs: 20_000, options: { map: 'isle' }, label: 'ranked' };
    const enter = async (sub, more) =>
      seek(relay, { token: await mint({ sub, queue: true, lockstep: { ...ranked, data: sub, ...more } }) });
    const others = [{ seed: 1 }, { timeoutMs: 1000 }, { options: {} }, { label: 'casual' }];
    for (const [index, more] of others.entries()) void enter(`other ${index}`, more);
    const ada = enter('ada');
    await waiting(relay, 5);
    await enter('bob');
    const { setup, room } = await ada;
    expect(setup).toMatchObject({ seed: 9, options: { map: 'isle' }, playerData: ['ada', 'bob'] });
    await relay.closeRoom(room);
    expect(await until(() => reports[0])).toMatchObject({ room, label: 'ranked' });
  });

  test.each([
    [{ lockstep: { players: 4 } }, {}, 'players 4, not 2'],
    [{ lockstep: { version: '0' } }, {}, 'version'],
    [{ lockstep: { players: 2 } }, { startAfterMs: 0 }, 'startAfterMs'],
    [{ lockstep: { vacant: [1] } }, {}, 'vacant'],
    [{ lockstep: { player: 2 } }, {}, 'players'],
    [{ sub: '' }, {}, 'sub'],
  ])('the claims %j with %j are refused before anyone is paired', async (claims, options, text) => {
    const relay = await relayWith({ tokenSecret, seatsByUser: true });
    const error = await seek(relay, { ...options, token: await mint({ queue: true, ...claims }) });
    expect(error).toMatchObject({ code: 'bad-token', message: expect.stringContaining(text) });
    expect(await metric(relay, 'pairings_total')).toBe(0);
  });

  test('a user is never its own opponent', async () => {
    const relay = await relayWith({ tokenSecret });
    const token = await mint({ queue: true, sub: 'ada' });
    const first = seek(relay, { token });
    await waiting(relay, 1);
    void seek(relay, { token });
    expect(await first).toMatchObject({ code: 'replaced' });
    expect(await metric(relay, 'pairings_total')).toBe(0);
  });
});

describe('on the wire', () => {
  const vectors = [
    ...read('docs/protocol.md').matchAll(/^\| (to|from) matchmaking +\| `(.+)` +\| `([0-9a-f ]+)` +\|$/gm),
  ].map(([, way, json, hex]) => ({
    shape: way === 'to' ? toMatchmaking : fromMatchmaking,
    value: JSON.parse(json),
    bytes: Uint8Array.from(hex.split(' '), (pair) => Number.parseInt(pair, 16)),
  }));
  const example = (kind) => vectors.find(({ value }) => value.kind === kind).bytes;

  test('the documented bytes are written and read', () => {
    expect(vectors).toHaveLength(5);
    for (const { shape, value, bytes } of vectors) {
      expect(pack(shape, value)).toEqual(bytes);
      expect(unpack(shape, bytes)).toEqual(value);
    }
  });

  test.each([
    ['a cut query', () => [example('list').subarray(0, 6)], 'malformed'],
    ['a later version', () => [example('enqueue').with(1, 2)], 'protocol-mismatch'],
    ['a second enqueue', () => [example('enqueue'), example('enqueue')], 'malformed'],
    ['an enqueue after a list', () => [example('list'), example('enqueue')], 'malformed'],
    ['queries that do not wait for answers', () => Array(100).fill(example('list')), 'malformed'],
  ])('%s costs its sender the link, and nobody else anything', async (_, frames, code) => {
    const relay = await relayWith();
    const lobby = await openLobby(game, { transport: webSocket(relay.url), room: 'r', listed: true });
    onTestFinished(() => lobby.leave());
    const socket = new WebSocket(relay.url);
    const heard = [];
    socket.on('message', (bytes) => heard.push(unpack(fromMatchmaking, bytes)));
    await once(socket, 'open');
    for (const frame of frames()) socket.send(frame);
    await once(socket, 'close');
    expect(heard.at(-1)).toMatchObject({ kind: 'refusal', code });
    expect([await metric(relay, 'waiting_players'), (await list(relay)).length]).toEqual([0, 1]);
  });
});
