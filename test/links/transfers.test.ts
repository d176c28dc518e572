import { defineGame, joinMatch } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { Transfers } from '../../engine/protocol/transfers.ts';
import { sameBytes } from '../../sim/bytes.ts';
import { VirtualClock } from '../../testkit/network/virtual-clock.ts';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { roomTransport } from '../../transport/transport.ts';
import { timeToShareOptions, turnsBesideTransfer } from '../support/large-payloads.ts';
import { pair } from '../support/link-pair.ts';

const MEGABIT = 125_000;

describe('a transfer on a datagram link', () => {
  test.each([{ rttMs: 10 }, { rttMs: 40, jitterMs: 5 }, { rttMs: 100 }, { rttMs: 40, loss: 0.02 }])(
    'fills 2 Mbit/s and delays turns by at most 50 ms: %j',
    (conditions) => {
      const link = { ...conditions, bytesPerSecond: 2 * MEGABIT };
      const { transferMs, quietMs, slowestMs } = turnsBesideTransfer(1, link, 1_000_000);
      expect(slowestMs - quietMs).toBeLessThanOrEqual(50);
      expect(transferMs).toBeLessThan(1.2 * 4000);
    },
  );

  test('slows down to a link that is far slower than its starting rate', () => {
    const { transferMs } = turnsBesideTransfer(1, { rttMs: 40, bytesPerSecond: 20_000 }, 300_000);
    expect(transferMs).toBeLessThan(1.5 * 15_000);
  });

  test('does not take a longer route for a queue of its own', () => {
    const { clock, sides } = pair(1, { rttMs: 20, bytesPerSecond: 2 * MEGABIT });
    sides[0].link.send(new Uint8Array(2_000_000), true);
    clock.run(1000);
    for (const { machine } of sides) machine.conditions = { ...machine.conditions, rttMs: 120 };
    expect(clock.run(1.5 * 7000, () => sides[1].heard.length === 1)).toBe(true);
  });
});

describe('large options', () => {
  const BYTES = 6_000_000;

  test.each([10, 100])('cross links of %i Mbit/s at about that rate', async (megabits) => {
    const link = { rttMs: 100, bytesPerSecond: megabits * MEGABIT };
    const floorMs = (2000 * BYTES) / link.bytesPerSecond;
    expect(await timeToShareOptions(new VirtualNetwork(), link, BYTES)).toBeLessThan(floorMs + 15 * 100);
  });

  test('wait in the room, and not in its buffers, when the reader slows down', async () => {
    const network = new VirtualNetwork();
    const link = { rttMs: 100, bytesPerSecond: 100 * MEGABIT };
    const { accept } = network.relay;
    let [sentBytes, mostBacklog] = [0, 0];
    network.relay.accept = (toClient) => {
      const send = toClient.send.bind(toClient);
      toClient.send = (bytes, bulk) => {
        send(bytes, bulk);
        sentBytes += bytes.length;
        mostBacklog = Math.max(mostBacklog, toClient.backlog);
        if (sentBytes > BYTES / 2) link.bytesPerSecond = 4 * MEGABIT;
      };
      return accept(toClient);
    };
    await timeToShareOptions(network, link, BYTES);
    expect(mostBacklog).toBeLessThan(130 * 1024);
    expect(sentBytes).toBeLessThan(1.01 * BYTES);
  });
});

describe('a transfer with a wide window', () => {
  const PIECES = 400;
  const payload = Uint8Array.from({ length: PIECES * 16 * 1024 }, (_, at) => at % 251);

  /** `fate` gets the number of each answer, and gives its extra delay or loses it. */
  function transfer(fate, backlogAt = (_nowMs) => 0) {
    const clock = new VirtualClock();
    const result = { answers: 0, bytes: undefined, ms: 0 };
    let lastAtMs = 0;
    const ports = { now: () => clock.now(), serve: () => () => payload };
    const receiver = new Transfers({
      ...ports,
      send: (_, bytes) => clock.after(50, () => sender.receive(0, bytes)),
    });
    const sender = new Transfers({
      ...ports,
      backlog: () => backlogAt(clock.now()),
      send(_, bytes) {
        const extraMs = fate(result.answers++);
        if (extraMs === 'lost') return;
        lastAtMs = Math.max(lastAtMs + 1, clock.now() + 50 + extraMs);
        clock.at(lastAtMs, () => receiver.receive(1, bytes));
      },
    });
    const done = (bytes) => Object.assign(result, { bytes, ms: clock.now() });
    receiver.fetch({ from: 1, topic: 'setup', turn: 0, maxBytes: payload.length, waitMs: 30_000, done });
    for (; result.ms === 0; clock.run(250)) for (const end of [sender, receiver]) end.tick();
    expect(sameBytes(result.bytes, payload)).toBe(true);
    return result;
  }

  test('does not have it sent twice when the answers are only held up', () => {
    expect(transfer((answer) => (answer === 150 ? 3000 : 0)).answers).toBe(PIECES + 1);
  });

  test('asks again at once when a piece is dropped', () => {
    expect(transfer((answer) => (answer === 150 ? 'lost' : 0)).ms).toBeLessThan(2000);
  });

  test('outlasts a link that other messages keep full', () => {
    const { answers } = transfer(
      () => 0,
      (nowMs) => (nowMs < 20_000 ? 300_000 : 0),
    );
    expect(answers).toBe(PIECES);
  });

  test.each([
    [0, 1],
    [1, 9],
    [130, 258],
    [399, 400],
  ])('goes on when answers %i to %i are all lost', (from, to) => {
    expect(transfer((answer) => (answer >= from && answer < to ? 'lost' : 0)).ms).toBeLessThan(8000);
  });
});

describe('a snapshot of a megabyte', () => {
  const game = defineGame({
    name: 'noise',
    version: '1',
    commands: {},
    init: ({ random }) => ({
      noise: Uint32Array.from({ length: 250_000 }, () => random.int(0, 2 ** 31 - 1)),
    }),
    step() {},
  });

  test('holds up nobody for long while a donor sends it over datagrams at 2 Mbit/s', async () => {
    const network = new VirtualNetwork();
    const datagrams = new VirtualDatagrams(network);
    const { clock } = network;
    const join = (options) => {
      const machine = network.machine({ rttMs: 40, bytesPerSecond: 2 * MEGABIT });
      const transport = roomTransport(datagrams.dial(machine), machine);
      return joinMatch(game, { transport, room: 'r', ...options });
    };
    const players = await clock.until(
      Promise.all([0, 1].map((seat) => join({ players: 3, vacant: [2], seat }))),
    );
    clock.run(3000);
    const startMs = clock.now();
    const late = await clock.until(join());
    expect(clock.run(20_000, () => late.status.kind === 'playing')).toBe(true);
    // It goes to the room, and from there to the joiner.
    expect(clock.now() - startMs).toBeGreaterThan(2 * 4000);
    expect(clock.now() - startMs).toBeLessThan(2 * 5000);
    for (const { stats } of players) expect(stats.stallMs).toBeLessThan(50);
  });
});
