import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Receiver } from 'ws';
import { MemoryBudget } from '../../engine/room/memory-budget.ts';
import { BINARY, FrameWriter } from '../../server/connections/frame-writer.ts';
import { game, metric, player, playOn, rawClient, relayWith, scratch, until } from './support.ts';

test('frames for a reader that has stopped take few writes, and arrive whole and in order', async () => {
  const receiver = new Receiver();
  const heard = [];
  receiver.on('message', (bytes) => heard.push(bytes.toString('hex')));
  let resume = () => {};
  let writes = 0;
  const stream = new Duplex({
    read() {},
    write(chunk, _, done) {
      if (chunk.length > 0) receiver.write(chunk);
      if (writes++ === 0) resume = done;
      else done();
    },
  });
  const frames = new FrameWriter(stream, () => true);
  const sizes = [...Array(10_000).fill(7), 0, 125, 126, 65_535, 65_536, 3];
  const sent = sizes.map((size, index) => Buffer.alloc(size, index));
  for (const payload of sent) frames.write(BINARY, payload);
  expect(frames.backlog).toBe(10_000 * 9 + 2 + 127 + 130 + 65_539 + 65_546 + 5);
  resume();
  await nextTurn();
  expect(heard).toEqual(sent.map((payload) => payload.toString('hex')));
  expect(writes).toBeLessThan(40);
  expect(frames.backlog).toBe(0);
});

test('pings are answered, and a client that never reads the answers is cut', async () => {
  const relay = await relayWith({
    limits: { backlogBytes: 10_000, messagesPerSecond: 10_000_000, helloMs: 60_000 },
  });
  const { socket } = await rawClient(relay.url);
  socket.ping('hello');
  expect(String(await new Promise((resolve) => socket.once('pong', resolve)))).toBe('hello');
  socket.pause();
  await until(async () => {
    for (let n = 0; n < 5000; n++) socket.ping(Buffer.alloc(125));
    return (await metric(relay, 'cuts_total{code="backlog"}')) === 1;
  });
});

test('a budget grants what fits, anything small, and whatever a match under way needs', () => {
  const budget = new MemoryBudget(100_000);
  const [one, two] = [budget.reserve(), budget.reserve()];
  expect([one.tryResize(60_000), two.tryResize(40_001), two.tryResize(40_000)]).toEqual([true, false, true]);
  one.resize(200_000);
  expect([two.tryResize(30_000), two.tryResize(30_001)]).toEqual([true, false]);
  expect(budget.reserve().tryResize(1000)).toBe(true);
  for (const each of [one, two, one]) each.release();
  expect(budget.usedBytes).toBe(1000);
});

test('rooms share one limit for their setups, which a stored match may pass, and give back what they held', async () => {
  const data = scratch();
  const relay = await relayWith({ data, limits: { payloadBytes: 250_000 } });
  const create = (room, size) => player(relay.url, { game, room, players: 1, options: new Uint8Array(size) });
  const [first, second] = [await create('a', 100_000), await create('b', 100_000)];
  await expect(create('c', 100_000)).rejects.toMatchObject({
    code: 'no-setup',
    message: expect.stringContaining(
      'at its limit of 250000 bytes for the setups and snapshots of all rooms',
    ),
  });
  first.match.leave();
  await until(async () => (await metric(relay, 'payload_bytes')) < 101_000);
  const third = await create('c', 100_000);

  await relay.close();
  const smaller = await relayWith({ data, port: relay.port, limits: { payloadBytes: 0 } });
  const small = await create('d', 100);
  await playOn([second, third, small], 20);
  expect(await metric(smaller, 'payload_bytes')).toBeGreaterThan(200_000);
  for (const { match } of [second, third, small]) match.leave();
  await until(async () => (await metric(smaller, 'payload_bytes')) === 0);
});
