import { describe, expect, test } from 'vitest';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';

/** An open stream from a machine to a server that notes what arrives, and when. */
function openStream(conditions, network = new VirtualNetwork(), machine = network.machine(conditions)) {
  const { clock } = network;
  const stream = { network, clock, machine, arrived: [], isOpen: false, isClosed: false };
  const server = {
    machine: network.relay.machine,
    accept: () => ({
      message: (bytes) => stream.arrived.push({ bytes, atMs: clock.now() }),
      close: () => Object.assign(stream, { isClosed: true }),
    }),
  };
  const open = () => Object.assign(stream, { isOpen: true });
  stream.link = dialStream(machine, () => server)({ open, message() {}, close() {} });
  expect(clock.run(60_000, () => stream.isOpen)).toBe(true);
  clock.run(1000);
  /** Sends a message now, on a link that loses everything for the next `outageMs`. */
  stream.sendInto = (outageMs) => {
    machine.conditions = { trace: [{ ms: 0, rttMs: null }] };
    stream.link.send(new Uint8Array(10));
    clock.after(outageMs, () => Object.assign(machine, { conditions }));
    return clock.now();
  };
  return stream;
}

describe('a stream that loses a packet', () => {
  test('sends it again a round trip after the next one, whose acknowledgement shows the gap', () => {
    const { clock, link, arrived, sendInto } = openStream({ rttMs: 60 });
    const sentAtMs = sendInto(1);
    clock.run(50);
    link.send(new Uint8Array(10));
    clock.run(5000);
    expect(arrived.map(({ atMs }) => atMs - sentAtMs)).toEqual([50 + 60 + 30, 50 + 60 + 30]);
  });

  test('probes after two round trips when the last few packets are lost', () => {
    const { clock, link, arrived, sendInto } = openStream({ rttMs: 60 });
    const sentAtMs = sendInto(1);
    link.send(new Uint8Array(10));
    clock.run(5000);
    expect(arrived.map(({ atMs }) => atMs - sentAtMs)).toEqual([122 + 60 + 30, 122 + 60 + 30]);
  });

  // The probe goes at 260 ms. Timeouts follow after 260, 520 and 1,040 ms more.
  test.each([
    [1, 260],
    [300, 520],
    [600, 1040],
    [1100, 2080],
  ])('with nothing behind it and %i ms of outage, gets it out after %i ms', (outageMs, resentMs) => {
    const { clock, arrived, sendInto } = openStream({ rttMs: 60 });
    const sentAtMs = sendInto(outageMs);
    clock.run(5000);
    expect(arrived.map(({ atMs }) => atMs - sentAtMs)).toEqual([resentMs + 30]);
  });

  test('gives up once the timeout has doubled past a minute', () => {
    const { clock, machine, arrived, sendInto } = openStream({ rttMs: 60 });
    sendInto(200_000);
    clock.run(600_000);
    expect([arrived, machine.streams.size]).toEqual([[], 0]);
  });

  test.each([
    { rttMs: 80, jitterMs: 30, loss: 0.2 },
    { rttMs: 80, loss: 0.1, burst: 3, bytesPerSecond: 50_000, queueBytes: 0 },
  ])('delivers every message once and in order, and then the close: %j', (conditions) => {
    for (let seed = 0; seed < 20; seed++) {
      const stream = openStream({ rttMs: 80 }, new VirtualNetwork(seed));
      const { clock, link, network, machine } = stream;
      machine.conditions = conditions;
      const sizes = Array.from({ length: 200 }, () => network.random.pick([0, 10, 1448, 5000]));
      for (const size of sizes) {
        link.send(new Uint8Array(size));
        clock.run(network.random.pick([0, 5, 50]));
      }
      link.close();
      clock.run(600_000);
      expect(stream.arrived.map(({ bytes }) => bytes.length)).toEqual(sizes);
      expect(stream.isClosed).toBe(true);
    }
  });

  // The kernel's figure is from `npm run bench -- tcp`. At 3% loss a few matches vary too much to be tested here.
  test("at 1% loss stalls a match about as much as the kernel's TCP", () => {
    const kernelPercent = 4.11;
    const match = { players: 4, turns: 2400, bot: ledgerBot, links: { rttMs: 60, loss: 0.01 } };
    const peers = [0, 1].flatMap((seed) => virtualMatch(ledger, { ...match, seed }).peers);
    const percent = peers.reduce((sum, peer) => sum + peer.stallPercent, 0) / peers.length;
    expect(percent).toBeGreaterThan(kernelPercent / 1.5);
    expect(percent).toBeLessThan(kernelPercent * 1.5);
  });
});

describe('a link with a rate', () => {
  const SLOW = { rttMs: 60, bytesPerSecond: 150_000 };

  test('carries a stream at that rate, headers included, and reports the backlog', () => {
    const { clock, link, arrived } = openStream(SLOW);
    const sentAtMs = clock.now();
    link.send(new Uint8Array(100 * 1448));
    clock.run(495);
    expect(link.backlog).toBe(50 * 1448);
    clock.run(5000);
    expect(arrived[0].atMs - sentAtMs).toBeCloseTo(1000 + 30);
    expect(link.backlog).toBe(0);
  });

  test("shares it between a machine's streams, which recover what the queue drops", () => {
    const one = openStream({ ...SLOW, queueBytes: 15_000 });
    const other = openStream(one.machine.conditions, one.network, one.machine);
    const sentAtMs = one.clock.now();
    for (const { link } of [one, other]) link.send(new Uint8Array(100 * 1448));
    one.clock.run(10_000);
    const lastMs = Math.max(one.arrived[0].atMs, other.arrived[0].atMs) - sentAtMs;
    expect(lastMs).toBeGreaterThan(2000);
    expect(lastMs).toBeLessThan(3000);
  });

  test.each(['sender', 'receiver'])(
    "queues datagrams at a slow %s's link, and drops the overflow",
    (slow) => {
      const network = new VirtualNetwork();
      const datagrams = new VirtualDatagrams(network);
      const [from, to] = ['sender', 'receiver'].map((end) =>
        network.machine({ rttMs: 60, ...(end === slow && { bytesPerSecond: 100_000, queueBytes: 3500 }) }),
      );
      const times = [];
      const send = () => datagrams.send(from, to, () => times.push(network.clock.now()), 1000 - 28);
      for (let packet = 0; packet < 10; packet++) send();
      network.clock.run(1000);
      send();
      network.clock.run(1000);
      expect(times).toEqual([40, 50, 60, 70, 1040]);
    },
  );

  test('slows a match that needs more than it has', () => {
    const play = (bytesPerSecond) =>
      virtualMatch(ledger, { turns: 200, bot: ledgerBot, links: { rttMs: 60, bytesPerSecond } }).peers[0];
    const [ample, scarce] = [play(100_000), play(500)];
    expect([ample.turn, scarce.turn, ample.stallPercent]).toEqual([200, 200, 0]);
    expect(scarce.latencyMs.mean).toBeGreaterThan(2 * ample.latencyMs.mean);
  });

  test.each([{ bytesPerSecond: 0 }, { queueBytes: -1 }])('refuses %j', (links) => {
    expect(() => virtualMatch(ledger, { links })).toThrow(`links.${Object.keys(links)[0]}`);
  });
});
