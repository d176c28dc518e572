// The signalling service inside a real relay. All packets go through it, so these tests need no WebRTC.
import { SignJWT } from 'jose';
import { referee } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { relayedHost, relayedMesh } from '../links/relayed.ts';
import { game, metric, player, playOn, relayWith, scratch, table, until } from './support.ts';

test('a mesh takes a player back after the relay has been shut down and started again', async () => {
  const first = await relayWith();
  const players = await table([0, 1, 2].map(() => relayedMesh(first.url)));
  await playOn(players);
  const { match: leaver } = players.pop();
  leaver.leave();
  await playOn(players);
  await first.close();
  const second = await relayWith({ port: first.port });
  players.push(await player(relayedMesh(second.url), { secret: leaver.secret }));
  await playOn(players);
  expect([players[2].match.player, await metric(second, 'rooms')]).toEqual([2, 1]);
  for (const { match } of players) match.leave();
  await until(async () => (await metric(second, 'rooms')) === 0);
});

test('a group counts as a room, and shares the names of rooms', async () => {
  const { url } = await relayWith({ limits: { rooms: 2 } });
  await player(relayedHost(url), { players: 1 });
  await player(url, { room: 'plain', players: 1 });
  for (const [code, where, room] of [
    ['unavailable', relayedHost(url), 'third'],
    ['setup-mismatch', url, 'r'],
    ['setup-mismatch', relayedMesh(url), 'r'],
    ['setup-mismatch', relayedHost(url), 'plain'],
  ])
    await expect(player(where, { room, players: 1 })).rejects.toMatchObject({ code });
});

test('a relay with a store or a referee signals for a host, and refuses a mesh', async () => {
  for (const options of [{ data: scratch() }, { referee: referee(game) }]) {
    const { url } = await relayWith(options);
    await expect(player(relayedMesh(url), { players: 1 })).rejects.toMatchObject({ code: 'needs-room' });
    await playOn(await table([relayedHost(url), relayedHost(url)]), 3);
  }
});

test('a stored room keeps its name from a hosting player', async () => {
  const data = scratch();
  const first = await relayWith({ data });
  const stored = await player(first.url, { players: 1 });
  await playOn([stored], 3);
  await first.close();
  const { url } = await relayWith({ data });
  await expect(player(relayedHost(url), { players: 1 })).rejects.toMatchObject({ code: 'setup-mismatch' });
  await playOn([await player(url, { secret: stored.match.secret })], 3);
});

describe('join tokens', () => {
  const tokenSecret = 'thirty-two bytes, or a few more..';
  const mint = (claims, expiry = '1h') =>
    new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime(expiry)
      .sign(Buffer.from(tokenSecret));

  test.each([relayedHost, relayedMesh])('are needed to register: %o', async (transport) => {
    const { url } = await relayWith({ tokenSecret });
    for (const [code, token, more] of [
      ['no-token', undefined],
      ['bad-token', await mint({ room: 'other' })],
      ['bad-token', await mint({ room: 'r', seat: 1 }), { seat: 0 }],
      ['token-expired', await mint({ room: 'r' }, 1)],
      ['token-expired', await mint({ room: 'r' }, 1), { secret: 'any' }],
    ])
      await expect(player(transport(url), { players: 1, token, ...more })).rejects.toMatchObject({ code });
    await playOn([await player(transport(url), { players: 1, token: await mint({ room: 'r' }) })], 3);
  });

  test("choose a mesh player's seat, and once expired are good only for a seat already held", async () => {
    const { url } = await relayWith({ tokenSecret });
    const tokens = await Promise.all([1, 0].map((seat) => mint({ room: 'r', seat })));
    const players = await Promise.all(tokens.map((token) => player(relayedMesh(url), { players: 2, token })));
    expect(players.map(({ match }) => match.player)).toEqual([1, 0]);
    await playOn(players);
    const { match: leaver } = players.pop();
    leaver.leave();
    const token = await mint({ room: 'r' }, 1);
    const guessing = player(relayedMesh(url), { token, secret: 'a guess' });
    await expect(guessing).rejects.toMatchObject({ code: 'token-expired' });
    expect((await player(relayedMesh(url), { token, secret: leaver.secret })).match.player).toBe(0);
  });
});
