import { describe, expect, test } from 'vitest';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { channelMessage, socketMessage, WINDOW_MESSAGES } from '../../transport/multipath/messages.ts';
import { connected } from '../faults/multipath/simulation.ts';
import { read } from '../support/sources.ts';

const RTT_MS = 60;
const TURN_MS = 50;

/** Both ends send a message each turn. */
function playing(conditions = {}, seed = 1) {
  const stage = connected(seed, { rttMs: RTT_MS, ...conditions });
  let isTalking = true;
  const talk = (talker) => {
    if (!isTalking) return;
    talker.send();
    talker.machine.after(TURN_MS, () => talk(talker));
  };
  stage.talkers.forEach(talk);
  return {
    ...stage,
    block: () => stage.datagrams.partition([stage.client.machine], [stage.relay.machine]),
    /** Expects every message to arrive on a link that never closed, and returns the longest that one took. */
    finish() {
      isTalking = false;
      stage.clock.run(2000);
      for (const { awaited, closedWith } of stage.talkers)
        expect([awaited, closedWith]).toEqual([[], undefined]);
      return Math.max(...stage.talkers.map(({ slowestMs }) => slowestMs));
    },
  };
}

function onChannel(conditions = {}) {
  const stage = playing(conditions);
  expect(stage.clock.run(5000, stage.isOnChannel)).toBe(true);
  stage.clock.run(500);
  return stage;
}

describe.each([
  ['both ways', (stage) => stage.block()],
  ['upwards', ({ datagrams, client, relay }) => datagrams.cut(client.machine, relay.machine)],
  ['downwards', ({ datagrams, client, relay }) => datagrams.cut(relay.machine, client.machine)],
])('datagrams cut %s', (_, cut) => {
  test('at any moment of the opening, for any time, lose nothing and delay it under half a second', () => {
    for (let atMs = 0; atMs < 400; atMs += 5) {
      for (const forMs of [40, 330, 3000]) {
        const stage = playing();
        stage.clock.run(atMs);
        cut(stage);
        stage.clock.run(forMs);
        stage.datagrams.heal();
        expect(stage.clock.run(3000, stage.isOnChannel), `at ${atMs} for ${forMs}`).toBe(true);
        stage.clock.run(500);
        expect(stage.finish(), `at ${atMs} for ${forMs}`).toBeLessThan(500);
      }
    }
  });

  test('for minutes, leave both ends on the socket, with ever fewer offers, until they pass again', () => {
    const stage = onChannel();
    cut(stage);
    stage.clock.run(500);
    expect(stage.talkers.map(({ link }) => link.isOnChannel)).toEqual([false, false]);
    stage.clock.run(300_000);
    expect(stage.channels.offers).toBeLessThan(11);
    stage.datagrams.heal();
    expect(stage.clock.run(71_000, stage.isOnChannel)).toBe(true);
    expect(stage.finish()).toBeLessThan(500);
  });
});

test('moving to the channel delays nothing', () => {
  expect(onChannel().finish()).toBeLessThan(RTT_MS / 2 + 1);
});

test('at 1% loss the link stays on the channel, where no message takes as long as on the socket', () => {
  const [direct, blocked] = [onChannel({ loss: 0.01 }), playing({ loss: 0.01 })];
  blocked.block();
  for (const talker of direct.talkers) talker.slowestMs = 0;
  for (const { clock } of [direct, blocked]) clock.run(120_000);
  expect(direct.channels.moves.map(({ toChannel }) => toChannel)).toEqual([true, true]);
  expect(direct.finish()).toBeLessThan(blocked.finish() - TURN_MS);
});

test('a channel that keeps failing is tried ever less often', () => {
  const stage = onChannel();
  for (let second = 0; second < 120; second += 2) {
    stage.block();
    stage.clock.run(600);
    stage.datagrams.heal();
    stage.clock.run(1400);
  }
  expect(
    stage.channels.moves.filter(({ side, toChannel }) => side === 'client' && toChannel).length,
  ).toBeLessThan(10);
  stage.finish();
});

test('a transfer on a narrow link does not lose its place or hold up the link for good', () => {
  const stage = onChannel({ bytesPerSecond: 250_000 });
  for (let piece = 0; piece < 8; piece++) stage.relay.send(16_384, true);
  stage.clock.run(5000);
  expect(stage.isOnChannel()).toBe(true);
  stage.finish();
});

test('a socket that dies unseen under a working channel ends the link', () => {
  const { clock, client } = onChannel();
  clock.run(60_000);
  expect(client.closedWith).toBeUndefined();
  client.machine.blackhole();
  expect(clock.run(12_000, () => client.closedWith)).toBe(true);
  expect(client.closedWith).toMatch(/the socket was silent/);
});

test('a client that was frozen does not take its socket for dead', () => {
  const stage = onChannel();
  stage.client.machine.spend(40_000);
  stage.clock.run(60_000);
  stage.finish();
});

describe('a client that breaks the rules', () => {
  test.each([
    [
      'numbers a message beyond the window',
      { kind: 'message', delivered: 0, number: 1000 + WINDOW_MESSAGES, bytes: Uint8Array.of(1) },
    ],
    ['acknowledges what was never sent', { kind: 'ack', delivered: 1e6 }],
  ])('loses its channel if it %s', (_, message) => {
    const stage = onChannel();
    stage.client.link.channel.send(message);
    stage.clock.run(200);
    expect(stage.channels.ends.size).toBe(0);
    stage.finish();
  });

  test('loses its channel if it asks for echoes and takes none', () => {
    const { clock, channels, datagrams, client, relay } = connected(1, {});
    clock.run(1000);
    datagrams.cut(relay.machine, client.machine);
    const { channel } = relay.link;
    for (let count = 0; count < 20_000 && channel.isOpen; count++)
      channel.ports.message({ kind: 'probe', delivered: 0 });
    expect([...channels.ends].filter(({ machine }) => machine === relay.machine)).toEqual([]);
  });
});

test('the documented bytes are written and read', () => {
  const vectors = [
    ...read('docs/protocol.md').matchAll(/^\| (socket|channel) +\| `(.+)` +\| `([0-9a-f ]+)` +\|$/gm),
  ];
  expect(vectors).toHaveLength(4);
  for (const [, path, json, hex] of vectors) {
    const shape = path === 'socket' ? socketMessage : channelMessage;
    const bytes = Uint8Array.from(hex.split(' '), (pair) => Number.parseInt(pair, 16));
    const plain = JSON.stringify(unpack(shape, bytes), (_, value) =>
      value instanceof Uint8Array ? [...value] : value,
    );
    expect(pack(shape, JSON.parse(json))).toEqual(bytes);
    expect(JSON.parse(plain)).toEqual(JSON.parse(json));
  }
});
