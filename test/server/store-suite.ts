// What every store must do. Redis runs it among the system tests.
import { once } from 'node:events';
import { referee, webSocket } from 'lockstep-rts';
import { replayInfo, verifyReplay } from 'lockstep-rts/replay';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import {
  contextWith,
  expectOneHistory,
  game,
  memoryLogger,
  metric,
  player,
  playOn,
  relayWith,
  table,
  until,
} from './support.ts';

const bytes = (...values) => Uint8Array.from(values);
const recordOf = ({ record }) => record && { log: [...record.log], meta: [...record.meta] };

/** `prepare` makes an empty place, and returns its relay options, how to open it, and how to read a replay. */
export function storeSuite(prepare, { isDurable }) {
  const opened = async (limits) => {
    const place = await prepare();
    const open = async () => {
      const store = await place.open(contextWith(limits));
      onTestFinished(() => store.close());
      return { acquire: (room) => store.acquire(room, () => {}), close: () => store.close() };
    };
    return { ...place, open };
  };

  test('a new name has nothing kept, and is new again once finished', async () => {
    const store = await (await opened()).open();
    const first = await store.acquire('r');
    expect(first.record).toBeUndefined();
    expect(await first.lease.finish()).toBeUndefined();
    const second = await store.acquire('r');
    expect(second.record).toBeUndefined();
    await second.lease.release();
  });

  test('a name serves one match after another, each with a replay of its own', async () => {
    const { options, read } = await prepare();
    const logger = memoryLogger();
    const relay = await relayWith({ ...options, logger });
    const closed = () => logger.lines.filter(({ message }) => message === 'room closed');
    const played = [];
    for (const seed of [1, 2]) {
      const players = await table([relay.url, relay.url], { seed, turns: 12 + seed, name: 'Ada' });
      await until(() => players.every(({ match }) => match.ending) && closed().length === seed);
      expect(players[0].match.ending.reason).toBe('turns');
      played.push(players[0].match);
    }
    expect(await metric(relay, 'rooms')).toBe(0);
    expect(closed().map(({ replay }) => replay !== undefined)).toEqual([isDurable, isDurable]);
    for (const [index, { replay }] of isDurable ? closed().entries() : []) {
      const file = await read(replay);
      const { turn, hash, secret } = played[index];
      expect(replayInfo(file)).toMatchObject({
        status: 'complete',
        lastTurn: turn,
        players: [{ name: 'Ada' }, {}],
      });
      expect(verifyReplay(game, file)).toMatchObject({ ok: true, hash });
      expect(Buffer.from(file).includes(secret)).toBe(false);
    }
  });

  test('someone who returns after the end is told the result, by any relay on the store', async () => {
    const { options } = await prepare();
    const first = await relayWith(options);
    const [{ match }] = await table([first.url, first.url]);
    match.send({ type: 'finish' });
    await until(async () => match.ending && (await metric(first, 'rooms')) === 0);
    if (isDurable) await first.close();
    const { url } = isDurable ? await relayWith(options) : first;
    await expect(player(url, { secret: match.secret })).rejects.toMatchObject({
      code: 'no-room',
      ending: match.ending,
    });
  });

  test.each([
    ['its name', 'r', {}],
    ['its place under a limit', 'another', { roomsPerAddress: 1 }],
  ])('an emptied room waits for its player, until a new match needs %s', async (_, room, limits) => {
    const relay = await relayWith({ ...(await prepare()).options, limits });
    const socket = new WebSocket(relay.url);
    const connect = () => socket;
    const { match } = await player(webSocket(relay.url, { connect }), { players: 1, timeoutMs: 1000 });
    // The program goes silent, and its leave never arrives.
    Object.assign(socket, { send() {}, close() {} });
    match.leave();
    await once(socket, 'close');
    expect(await metric(relay, 'rooms')).toBe(1);
    await playOn(await table([relay.url], { room }));
    await expect(player(relay.url, { secret: match.secret })).rejects.toMatchObject({
      ending: { reason: 'abandoned' },
    });
  });

  if (!isDurable) return;

  test('what was written is kept, once, with the last meta', async () => {
    const { open } = await opened();
    const store = await open();
    const { lease } = await store.acquire('r');
    await lease.write(0, bytes(1, 2), bytes(7));
    await lease.write(2, bytes(3), undefined);
    await lease.write(2, bytes(3), undefined);
    await lease.write(3, bytes(), bytes(8, 9));
    await lease.release();
    await store.close();
    const again = await (await open()).acquire('r');
    expect(recordOf(again)).toEqual({ log: [1, 2, 3], meta: [8, 9] });
    await again.lease.release();
  });

  test('the last snapshot is kept beside the log, until the match is finished', async () => {
    const store = await (await opened()).open();
    const { lease } = await store.acquire('r');
    await lease.write(0, bytes(1), bytes(7));
    for (const snapshot of [bytes(2, 2), bytes(3)]) await lease.writeSnapshot(snapshot);
    await lease.release();
    const again = await store.acquire('r');
    expect([[...again.record.log], [...again.record.snapshot]]).toEqual([[1], [3]]);
    await again.lease.finish();
    const next = await store.acquire('r');
    await next.lease.write(0, bytes(1), bytes(7));
    await next.lease.release();
    const last = await store.acquire('r');
    expect(last.record.snapshot).toBeUndefined();
    await last.lease.release();
  });

  test('a referee that takes a room over starts from the snapshot', async () => {
    const { options } = await prepare();
    const rules = { ...game, turnMs: 200 };
    const ran = [];
    const step = (state, context) => {
      ran.push(context.turn);
      game.step(state, context);
    };
    const refereed = { ...options, referee: referee({ ...rules, step }) };
    const first = await relayWith(refereed);
    const players = await table([first.url, first.url], { game: rules });
    players[0].match.setSpeed(8);
    await playOn(players, 100);
    await first.close();
    ran.length = 0;
    await relayWith({ ...refereed, port: first.port });
    await playOn(players, 20);
    await expectOneHistory(players);
    expect(ran[0]).toBeGreaterThan(75);
  });

  test('a log of many writes comes back whole', async () => {
    const store = await (await opened()).open();
    const { lease } = await store.acquire('r');
    const log = Array.from({ length: 4000 }, (_, index) => index % 251);
    for (const [offset, byte] of log.entries())
      await lease.write(offset, bytes(byte), offset ? undefined : bytes(1));
    await lease.release();
    const again = await store.acquire('r');
    expect(recordOf(again).log).toEqual(log);
    await again.lease.release();
  });

  test('no name reaches another room', async () => {
    const store = await (await opened()).open();
    const names = [
      'r',
      'R',
      '',
      '.',
      '../r',
      '/r',
      'r/',
      'r}:log',
      'r:log',
      '*',
      'r\0',
      'CON',
      '__proto__',
      '\ufeffr',
      'r\ud83d',
      'r\ufffd',
      'é',
      'e\u0301',
    ];
    for (const [index, name] of names.entries()) {
      const { lease, record } = await store.acquire(name);
      expect(record).toBeUndefined();
      await lease.write(0, bytes(index), bytes(index));
      await lease.release();
    }
    for (const [index, name] of names.entries()) {
      const again = await store.acquire(name);
      expect(recordOf(again)).toEqual({ log: [index], meta: [index] });
      await again.lease.finish();
    }
  });

  test('a room that nobody returns to expires, and one that is held does not', async () => {
    const { open, countRooms } = await opened({ storedRoomMs: 1000 });
    const store = await open();
    const [held, left] = [await store.acquire('held'), await store.acquire('left')];
    for (const { lease } of [held, left]) await lease.write(0, bytes(1), bytes(2));
    await left.lease.release();
    expect(await countRooms()).toBe(2);
    await until(async () => (await countRooms()) < 2);
    await held.lease.release();
    const again = [await store.acquire('held'), await store.acquire('left')];
    expect(again.map(recordOf)).toEqual([{ log: [1], meta: [2] }, undefined]);
    for (const { lease } of again) await lease.release();
  });

  test('a match goes on after its relay closes and another starts', async () => {
    const { options } = await prepare();
    const first = await relayWith(options);
    const players = await table([first.url, first.url]);
    await playOn(players);
    await first.close();
    const second = await relayWith({ ...options, port: first.port });
    await playOn(players, 20);
    await expectOneHistory(players);
    expect(await metric(second, 'rooms_restored_total')).toBe(1);
    await expect(player(second.url, { secret: 'a guess' })).rejects.toMatchObject({ code: 'wrong-secret' });
  });

  test('a room that has not started is founded again', async () => {
    const { options } = await prepare();
    const first = await relayWith(options);
    const early = player(first.url, { players: 2 });
    await until(async () => (await metric(first, 'rooms')) === 1);
    await first.close();
    const second = await relayWith({ ...options, port: first.port });
    await playOn(await Promise.all([early, player(second.url, { players: 2 })]), 2);
  });

  test('a saved game is stored with its snapshot, and goes on too', async () => {
    const { options } = await prepare();
    const first = await relayWith(options);
    const earlier = await table([first.url], { room: 'earlier' });
    await playOn(earlier);
    const resumed = await player(first.url, { from: earlier[0].match.save() });
    earlier[0].match.leave();
    await playOn([resumed], 3);
    await first.close();
    await relayWith({ ...options, port: first.port });
    await playOn([resumed], 20);
    expect(resumed.troubles).toEqual([]);
  });
}
