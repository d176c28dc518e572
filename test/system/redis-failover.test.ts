// Real redis-server processes that fail over, and lose writes. bench/failover.bench.ts times the wait.
import { setTimeout as sleep } from 'node:timers/promises';
import { referee } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LEASE_MS } from '../../server/stores/redis-lease.ts';
import { redisStore } from '../../server/stores/redis-store.ts';
import { roomKey } from '../../server/stores/store.ts';
import { FAILOVERS, startRedisPair } from '../server/redis-pair.ts';
import {
  contextWith,
  expectOneHistory,
  game,
  memoryLogger,
  metric,
  player,
  playOn,
  relayWith,
  scratch,
  table,
  until,
} from '../server/support.ts';

const KEY = `lockstep:{${roomKey('r')}}`;
const bytes = (...values) => Uint8Array.from(values);

async function pair() {
  const redis = await startRedisPair();
  onTestFinished(() => redis.stop());
  return redis;
}

/** How far the new primary's log goes. It must be a replay without a hole. */
async function storedTurn(redis) {
  const { ok, turn } = verifyReplay(game, await redis.read(`${KEY}:log`));
  expect(ok).toBe(true);
  return turn;
}

/** Closes the relay, and has the match go on from the store alone. */
async function restart(redis, relay, players) {
  await relay.close();
  await relayWith({ redis: redis.url, port: relay.port });
  await playOn(players, 20);
  const log = await expectOneHistory(players);
  expect(await storedTurn(redis)).toBeGreaterThanOrEqual(log.length);
}

test.each(FAILOVERS)('no turn is lost when a primary with unreplicated writes is %s', async (kind) => {
  const redis = await pair();
  const relay = await relayWith({ redis: redis.url });
  const players = await table([relay.url, relay.url]);
  await playOn(players);
  await redis.stopReplicating();
  await playOn(players);
  const seenTurn = players[0].match.turn;
  expect(await storedTurn(redis)).toBeLessThan(seenTurn);
  await redis.failOver(kind);
  await playOn(players, 15);
  expect(await storedTurn(redis)).toBeGreaterThan(seenTurn);
  expect([relay.healthy, await metric(relay, 'rooms_restored_total')]).toEqual([true, 0]);
  expect(await metric(relay, 'store_repairs_total')).toBeGreaterThan(0);
  await restart(redis, relay, players);
});

test('a newcomer on a second relay does not take a room whose lease the new primary has as run out', async () => {
  const redis = await pair();
  const [owner, other] = [await relayWith({ redis: redis.url }), await relayWith({ redis: redis.url })];
  const players = await table([owner.url, owner.url]);
  await playOn(players);
  await redis.stopReplicating();
  await sleep(LEASE_MS);
  await redis.failOver('frozen');
  const watch = () => player(other.url, { spectator: true }).catch(() => undefined);
  await playOn([...players, await until(watch)]);
  expect([await metric(other, 'rooms'), await metric(other, 'piped_connections')]).toEqual([0, 1]);
  await restart(redis, owner, players);
});

test('a relay is unhealthy for as long as its address leads to a replica', async () => {
  const { primary, replica } = await pair();
  const relay = await relayWith({ redis: primary.url });
  await replica.client.sendCommand(['REPLICAOF', 'NO', 'ONE']);
  await primary.client.replicaOf('127.0.0.1', replica.port);
  await until(() => !relay.healthy);
  // Long enough to dial again, and to be answered.
  await sleep(1200);
  expect((await fetch(`http://127.0.0.1:${relay.port}/healthz`)).status).toBe(503);
  await primary.client.sendCommand(['REPLICAOF', 'NO', 'ONE']);
  await until(() => relay.healthy);
});

test('a paused match that the new primary never heard of is put back, with no turn to prompt it', async () => {
  const redis = await pair();
  const relay = await relayWith({ redis: redis.url });
  await redis.stopReplicating();
  const players = await table([relay.url, relay.url]);
  await playOn(players);
  players[0].match.pause();
  await until(() => players.every(({ match }) => match.status.kind === 'paused'));
  await sleep(500);
  await redis.failOver('killed');
  await until(() => redis.replica.client.hExists(KEY, 'meta'));
  players[0].match.resume();
  await playOn(players);
  await restart(redis, relay, players);
});

test('a relay with no rooms follows a failover too', async () => {
  const redis = await pair();
  const logger = memoryLogger();
  const relay = await relayWith({ redis: redis.url, logger });
  await redis.failOver('demoted');
  await until(() => logger.lines.some(({ message }) => message === 'Redis is back'));
  await playOn(await table([relay.url]));
});

test('turns lost together with their relay are logged as lost', async () => {
  const redis = await pair();
  const first = await relayWith({ redis: redis.url });
  const players = await table([first.url, first.url]);
  await playOn(players);
  await redis.stopReplicating();
  await playOn(players);
  await first.close();
  await redis.failOver('killed');
  const logger = memoryLogger();
  await relayWith({ redis: redis.url, port: first.port, logger });
  await until(() =>
    logger.lines.some(({ message }) => message === 'the store has lost turns that a peer has seen'),
  );
});

describe('a lease', () => {
  async function opened(url, name = 'one') {
    const context = contextWith();
    const store = await redisStore(url, () => ({ url: `ws://${name}`, key: name }), context);
    onTestFinished(() => store.close());
    return { context, acquire: (onLost = () => {}) => store.acquire('r', onLost) };
  }

  /** Takes the room from a holder that is still renewing. */
  const seize = ({ client }, store) =>
    until(async () => {
      await client.hSet(KEY, 'until', 0);
      return (await store.acquire()).lease;
    });

  test('that cannot repair its log says so, adds nothing after the hole, and still takes writes', async () => {
    const redis = await pair();
    const store = await opened(redis.url);
    const { lease } = await store.acquire();
    await lease.write(0, bytes(1), bytes(1));
    await until(() => redis.replica.client.hExists(KEY, 'meta'));
    await redis.stopReplicating();
    const large = new Uint8Array(2 ** 20);
    for (let n = 0; n < 3; n++) await lease.write(1 + n * large.length, large, undefined);
    await redis.failOver('killed');
    await until(() => store.context.metrics.counts.logsLost === 1);
    await lease.write(1 + 3 * large.length, bytes(2), bytes(2));
    expect([...(await redis.read(`${KEY}:log`))]).toEqual([1]);
    expect(store.context.log.lines.at(-1)).toMatchObject({ level: 'error', room: 'r' });
    await lease.release();
    expect((await store.acquire()).record).toBeUndefined();
  });

  test('replaces the earlier match of its name, whose end was lost', async () => {
    const redis = await pair();
    const store = await opened(redis.url);
    const { lease: earlier } = await store.acquire();
    await earlier.write(0, bytes(9, 9), bytes(9));
    await until(() => redis.replica.client.hExists(KEY, 'meta'));
    await redis.stopReplicating();
    await earlier.finish();
    await sleep(5);
    await (await store.acquire()).lease.write(0, bytes(1, 2, 3), bytes(1));
    await redis.failOver('killed');
    await until(() => store.context.metrics.counts.logsRepaired > 0);
    expect([...(await redis.read(`${KEY}:log`))]).toEqual([1, 2, 3]);
  });

  test('does not bring back a match that a later holder has finished', async () => {
    const { primary } = await pair();
    const { lease } = await (await opened(primary.url)).acquire();
    await lease.write(0, bytes(1), bytes(1));
    await (await seize(primary, await opened(primary.url, 'two'))).finish();
    await expect(lease.write(1, bytes(2), undefined)).rejects.toThrow('another relay');
    expect(await primary.client.exists(`${KEY}:log`)).toBe(0);
  });

  test('goes on from a room with only the fields of release 1', async () => {
    const { primary } = await pair();
    await primary.client.hSet(KEY, { meta: 'm', length: 2, claim: 'old', until: 0, url: 'u', key: 'k' });
    await primary.client.xAdd(`${KEY}:log`, '2-0', { b: 'ab' });
    const store = await opened(primary.url);
    const { lease } = await store.acquire();
    await lease.write(2, Buffer.from('c'), undefined);
    await lease.release();
    const { meta, log, snapshot } = (await store.acquire()).record;
    expect([String(meta), String(log), snapshot]).toEqual(['m', 'abc', undefined]);
  });
});

test('a relay does not start on a replica, or on a frozen Redis', async () => {
  const { primary, replica } = await pair();
  const failure = (text) => ({ code: 'store-failed', message: expect.stringContaining(text) });
  await expect(relayWith({ redis: replica.url })).rejects.toMatchObject(failure('a read-only replica'));
  primary.child.kill('SIGSTOP');
  await expect(relayWith({ redis: primary.url })).rejects.toMatchObject(failure('no answer within 5 s'));
});

test.each(['redis', 'data'])(
  '%s: a room that its new referee cannot run expires, though asked for',
  async (store) => {
    const place = store === 'redis' ? (await pair()).primary.url : scratch();
    const options = { [store]: place, limits: { storedRoomMs: 1000 } };
    const first = await relayWith(options);
    const [old] = await table([first.url]);
    await playOn([old], 2);
    await first.close();
    const next = { ...game, version: '2' };
    const { url } = await relayWith({ ...options, referee: referee(next) });
    const join = () => player(url, { game: next, players: 1 });
    await expect(join()).rejects.toMatchObject({ code: 'version-mismatch' });
    await playOn([await until(() => join().catch(() => undefined))], 2);
  },
);
