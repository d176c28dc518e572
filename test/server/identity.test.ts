import { SignJWT } from 'jose';
import { defineGame, openLobby, webSocket } from 'lockstep-rts';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pack } from '../../engine/protocol/shape.ts';
import { toService } from '../../transport/signalling/messages.ts';
import { game, helloOf, player, playOn, rawClient, relayWith, scratch, until } from './support.ts';

const tokenSecret = 'thirty-two bytes, or a few more..';
const mint = (claims, expiry = '1h') =>
  new SignJWT({ room: 'r', ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime(expiry)
    .sign(Buffer.from(tokenSecret));
const as = async ({ url }, claims, options = {}) => player(url, { token: await mint(claims), ...options });
const pair = (relay, options = {}) =>
  Promise.all(['ada', 'bob'].map((sub, seat) => as(relay, { sub, seat }, { players: 2, ...options })));
const users = ({ members }) => members.map(({ user }) => user);

async function lobbyAs({ url }, claims, options = {}) {
  const token = await mint(claims);
  const lobby = await openLobby(options.game ?? game, {
    transport: webSocket(url),
    room: 'r',
    token,
    ...options,
  });
  onTestFinished(() => lobby.leave());
  return lobby;
}

describe("a token's sub", () => {
  test('is the user that every member sees, whatever its holder says', async () => {
    const relay = await relayWith({ tokenSecret });
    const [ada] = await pair(relay, { name: 'root', data: { user: 'root' } });
    await as(relay, { sub: 42 }, { spectator: true });
    const { match } = await as(relay, {}, { spectator: true });
    await until(() => ada.match.members.length === 4);
    for (const each of [ada.match, match]) expect(users(each)).toEqual(['ada', 'bob', '42', undefined]);
  });

  test('is not sent to a client of release 1', async () => {
    const relay = await relayWith({ tokenSecret });
    const old = await rawClient(relay.url);
    old.say({ ...helloOf({ players: 2, token: await mint({ sub: 'ada' }) }), revision: undefined });
    expect((await old.next('roster')).members).toEqual([expect.not.objectContaining({ user: 'ada' })]);
  });

  test('gives no seat back, and refuses nobody, unless the relay is told to', async () => {
    const relay = await relayWith({ tokenSecret });
    const [ada] = await pair(relay);
    await expect(as(relay, { sub: 'ada' })).rejects.toMatchObject({ code: 'room-full' });
    const { match } = await as(relay, { sub: { id: 7 } }, { secret: ada.match.secret });
    expect(users(match)).toEqual(['ada', 'bob']);
  });
});

describe('with seatsByUser', () => {
  const options = { tokenSecret, seatsByUser: true };

  test('a user takes their seat from another device, also after a restart, and the old secret is void', async () => {
    const data = scratch();
    const first = await relayWith({ ...options, data });
    const [ada, bob] = await pair(first);
    await playOn([ada, bob]);
    await first.close();
    const relay = await relayWith({ ...options, data, port: first.port });
    await playOn([ada, bob]);
    const phone = await as(relay, { sub: 'bob' });
    await until(() => bob.match.ending);
    expect([phone.match.player, users(phone.match), bob.match.ending.error.code]).toEqual([
      1,
      ['ada', 'bob'],
      'replaced',
    ]);
    await playOn([ada, phone]);
    const token = await mint({ sub: 'bob' }, 1);
    await expect(player(relay.url, { token, secret: bob.match.secret })).rejects.toMatchObject({
      code: 'wrong-secret',
    });
    expect((await player(relay.url, { token, secret: phone.match.secret })).match.player).toBe(1);
  });

  test("nobody has two seats, or another user's", async () => {
    const relay = await relayWith(options);
    const ada = await as(relay, { sub: 'ada' }, { players: 2, vacant: [1] });
    for (const sub of ['eve', undefined, '', 'x'.repeat(256)])
      await expect(as(relay, { sub }, { secret: ada.match.secret })).rejects.toMatchObject({
        code: 'bad-token',
      });
    expect((await as(relay, { sub: 'ada' }, { spectator: true })).match.player).toBe(-1);
    await playOn([ada], 2);
    expect((await as(relay, { sub: 'ada' }, { seat: 1 })).match.player).toBe(0);
  });
});

describe('a token that arranges a match', () => {
  const mapped = defineGame({
    ...game,
    options: (given) => ({ map: given?.map ?? 'plain' }),
    init: (context) => ({ ...game.init(context), map: context.options.map }),
  });
  const room = { players: 2, seed: 9, options: { map: 'isles' }, lockSpeed: true };

  test('gives the setup, with nothing passed by the players', async () => {
    const relay = await relayWith({ tokenSecret });
    const players = await Promise.all(
      ['elves', 'orcs'].map((data, seat) =>
        as(
          relay,
          { seat, lockstep: { ...room, data, name: `P${seat}` } },
          { game: mapped, data: 'gods', name: 'X' },
        ),
      ),
    );
    await playOn(players, 3);
    for (const { match } of players) {
      expect(match.setup).toMatchObject({
        seed: 9,
        options: { map: 'isles' },
        playerData: ['elves', 'orcs'],
      });
      expect(match.members.map(({ name }) => name)).toEqual(['P0', 'P1']);
    }
    const failed = new Promise((resolve) => players[0].match.on('requestFailed', resolve));
    players[0].match.setSpeed(2);
    await failed;
  });

  test('refuses a player who asks for anything else', async () => {
    const relay = await relayWith({ tokenSecret });
    const saver = await as(relay, { room: 'other' }, { game: mapped, room: 'other', players: 1 });
    for (const [asked, code, text] of [
      [{ players: 3 }, 'bad-token', 'players 2, not 3'],
      [{ vacant: [1] }, 'bad-token', 'vacant'],
      [{ seed: 1 }, 'bad-token', 'seed'],
      [{ lockSpeed: false }, 'bad-token', 'lockSpeed'],
      [{ from: saver.match.save() }, 'bad-token', 'saved game'],
      [{ options: { map: 'easy' } }, 'setup-mismatch', 'map'],
    ])
      await expect(as(relay, { lockstep: room }, { game: mapped, ...asked })).rejects.toMatchObject({
        code,
        message: expect.stringContaining(text),
      });
  });

  test('does not join a room whose options its owner could change', async () => {
    const relay = await relayWith({ tokenSecret });
    await lobbyAs(relay, {}, { game: mapped, ...room });
    await expect(lobbyAs(relay, { lockstep: room }, { game: mapped })).rejects.toMatchObject({
      code: 'setup-mismatch',
    });
  });

  test("binds a lobby's owner too", async () => {
    const relay = await relayWith({ tokenSecret });
    const lobby = await lobbyAs(relay, { lockstep: { ...room, data: 'elves' } }, { game: mapped });
    await until(() => lobby.options);
    const failed = new Promise((resolve) => lobby.on('requestFailed', resolve));
    lobby.setOptions({ map: 'easy' });
    expect((await failed).reason).toContain('token');
    lobby.setProfile({ name: 'Ada', data: 'gods' });
    lobby.start({ players: 8 });
    await until(() => lobby.members[0].name === 'Ada');
    const guest = await lobbyAs(relay, { lockstep: { ...room, data: 'orcs' } }, { game: mapped });
    await until(() => guest.options);
    guest.setReady(true);
    const { setup } = await lobby.match;
    expect([setup.options.map, setup.playerData]).toEqual(['isles', ['elves', 'orcs']]);
  });

  test('keeps its seats and its vacant ones in a lobby, and waits for each of the others', async () => {
    const relay = await relayWith({ tokenSecret });
    const lockstep = { players: 4, vacant: [0, 2] };
    const sitDown = async (seat) => {
      const lobby = await lobbyAs(relay, { seat, lockstep });
      await until(() => lobby.members.some(({ id }) => id === seat));
      lobby.setReady(true);
      return lobby;
    };
    const [owner, early] = [await sitDown(1), await sitDown(2)];
    await until(() => owner.members[1]?.ready);
    owner.start();
    // The room takes requests in order, so it has had the start once it shows this name.
    owner.setProfile({ name: 'Ada' });
    await until(() => early.members[0].name === 'Ada');
    expect(await relay.rooms()).toMatchObject([{ started: false }]);

    const matches = await Promise.all([owner, early, await sitDown(3)].map(({ match }) => match));
    expect(matches.map(({ player }) => player)).toEqual([1, 2, 3]);
    expect(matches[0].setup).toMatchObject({ players: [0, 1, 2, 3], vacant: [0, 2] });
    await until(() => matches.every(({ turn }) => turn > 5));
  });

  test('does not join a room with another label, or with none', async () => {
    const relay = await relayWith({ tokenSecret });
    for (const [room, lockstep] of Object.entries({ a: { label: 'casual' }, b: {} })) {
      await as(relay, { room, lockstep }, { room, players: 2, vacant: [1] });
      await expect(as(relay, { room, lockstep: { label: 'ranked' } }, { room })).rejects.toMatchObject({
        code: 'setup-mismatch',
        message: expect.stringContaining('label'),
      });
    }
  });

  test.each([
    [[], 'an object'],
    [{ player: 2 }, 'players'],
    [{ players: 0 }, 'players'],
    [{ vacant: 1 }, 'vacant'],
    [{ data: 'x'.repeat(1100) }, 'data'],
    [{ name: 7 }, 'name'],
    [{ timeoutMs: 1 }, 'timeoutMs'],
  ])('is refused for the claim %j', async (lockstep, text) => {
    const relay = await relayWith({ tokenSecret });
    await expect(as(relay, { lockstep }, { players: 1 })).rejects.toMatchObject({
      code: 'bad-token',
      message: expect.stringContaining(text),
    });
  });

  test('is refused where no room of the relay would hold the players to it', async () => {
    const { url } = await relayWith({ tokenSecret });
    const token = await mint({ lockstep: room });
    const peer = await rawClient(url);
    peer.socket.send(
      pack(toService, { ...helloOf({ token }), kind: 'register', version: 1, role: 'candidate' }),
    );
    expect(await peer.next('refusal')).toMatchObject({ code: 'needs-room' });
  });
});
