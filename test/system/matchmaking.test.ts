// The room list and quick match across real relays, on a real redis-server.
import { SignJWT } from 'jose';
import { joinMatch, listRooms, openLobby, quickMatch, webSocket } from 'lockstep-rts';
import { createClient } from 'redis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startRedis } from '../server/redis-server.ts';
import { game, metric, relayProcess, relayWith, until } from '../server/support.ts';
import { quickCrowd } from '../support/quick-crowd.ts';

async function redisServer() {
  const server = await startRedis();
  const client = await createClient({ url: server.url }).connect();
  client.on('error', () => {});
  onTestFinished(() => {
    client.destroy();
    server.stop();
  });
  return { ...server, client };
}

async function open({ url }, room, listing = undefined) {
  const lobby = await openLobby(game, { transport: webSocket(url), room, listed: true, listing });
  onTestFinished(() => lobby.leave());
  return lobby;
}

const names = async ({ url }, options = {}) =>
  (await listRooms(game, { transport: webSocket(url), ...options })).map(({ room }) => room);
const expectListed = (relay, rooms, options?) =>
  vi.waitFor(async () => expect(await names(relay, options)).toEqual(rooms), { timeout: 15_000 });

test.each(['matchmaker', 'other'] as const)(
  'each of 120 clients gets one full match, though a relay is killed: the %s',
  { timeout: 200_000 },
  async (victim) => {
    const outcome = await quickCrowd(120, 1500, victim);
    expect(outcome).toMatchObject({ wasKilled: true, errors: [], inFullMatches: 120 });
  },
);

test("each relay lists every relay's rooms, and drops those of one that has died", async () => {
  const redis = await redisServer();
  const [a, b] = await Promise.all([
    relayWith({ redis: redis.url }),
    relayProcess(['--port', '0', '--redis', redis.url]),
  ]);
  const [, second] = await Promise.all([open(a, '1'), open(b, '2{\n*'), open(a, '3'), open(b, '4')]);
  await expectListed(a, ['1', '2{\n*', '3'], { limit: 3 });
  await expectListed(b, ['3', '4'], { after: '2{\n*' });
  second.setListing({ map: 'isle' });
  await expectListed(a, ['2{\n*'], { where: { map: 'isle' } });
  second.leave();
  await expectListed(a, ['1', '3', '4']);
  b.child.kill('SIGKILL');
  await expectListed(a, ['1', '3']);
});

test('the list comes back after Redis has lost it, and takes no more space for many changes', async () => {
  const { url, client } = await redisServer();
  const [a, b] = await Promise.all([0, 1].map(() => relayWith({ redis: url })));
  const lobbies = await Promise.all([...'abcdefghijklmnopqrst'].map((room) => open(a, room)));
  await client.del(
    await until(async () => (await client.exists('lockstep:{list}')) && client.keys('*{list}*')),
  );
  await expectListed(b, ['a', 'b'], { limit: 2 });
  for (let round = 0; round < 20; round++) {
    for (const lobby of lobbies) lobby.setListing({ round, text: 'x'.repeat(480) });
    await expectListed(b, ['t'], { after: 's', where: { round } });
  }
  const [feed, ...others] = await client.sMembers('lockstep:{list}');
  expect(others).toEqual([]);
  expect(await client.strLen(feed)).toBeLessThan(120_000);
});

test('a list is refused while Redis does not answer', async () => {
  const redis = await redisServer();
  const relay = await relayWith({ redis: redis.url });
  redis.child.kill('SIGSTOP');
  await expect(names(relay)).rejects.toMatchObject({ code: 'unavailable' });
  redis.child.kill('SIGCONT');
  await expectListed(relay, []);
});

test('a relay that shuts down hands the queues over, with tokens checked on both', async () => {
  const tokenSecret = crypto.randomUUID();
  const { url } = await redisServer();
  const [a, b] = await Promise.all([0, 1].map(() => relayWith({ redis: url, tokenSecret })));
  const token = await new SignJWT({ queue: 'gold' })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(Buffer.from(tokenSecret));
  const seek = (relay, players) => quickMatch(game, { transport: webSocket(relay.url), players, token });
  (await seek(a, 1)).leave();
  const early = seek(b, 2);
  await until(async () => (await metric(a, 'waiting_players')) === 1);
  await a.close();
  const matches = await Promise.all([early, seek(b, 2)]);
  expect(matches.map(({ player }) => player).sort()).toEqual([0, 1]);
  for (const match of matches) match.leave();
});

test('a user who was paired through one relay takes the seat back through another', async () => {
  const tokenSecret = crypto.randomUUID();
  const { url } = await redisServer();
  const relays = await Promise.all(
    [0, 1].map(() => relayWith({ redis: url, tokenSecret, seatsByUser: true })),
  );
  const as = async (index, claims) => ({
    transport: webSocket(relays[index].url),
    token: await new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(tokenSecret)),
  });
  const seek = async (sub, index) =>
    quickMatch(game, { players: 2, ...(await as(index, { sub, queue: true })) });
  const matches = await Promise.all(['ada', 'bob'].map(seek));
  const { room } = matches[0];
  // Each goes through the other relay, so one of the two is piped to the room's owner.
  for (const [index, sub] of ['ada', 'bob'].entries()) {
    const ended = new Promise((resolve) => matches[index].on('end', resolve));
    const phone = await joinMatch(game, { room, ...(await as(1 - index, { sub, room })) });
    onTestFinished(() => phone.leave());
    expect([phone.player, phone.members[phone.player].user]).toEqual([matches[index].player, sub]);
    expect(await ended).toMatchObject({ error: { code: 'replaced' } });
  }
});
