import { describe, expect, test } from 'vitest';
import { pair } from '../support/link-pair.ts';

function numbered(number, size, isBulk = false) {
  const bytes = new Uint8Array(size).fill(number);
  bytes.set([+isBulk, number >> 8, number]);
  return bytes;
}
const numberOf = ({ bytes }) => (bytes[1] << 8) | bytes[2];
const same = (a, b) => Buffer.concat(a).equals(Buffer.concat(b)) && a.length === b.length;

describe('a datagram link', () => {
  test.each(Array.from({ length: 30 }, (_, seed) => seed))(
    'keeps its promises on a bad network, seed %i',
    (seed) => {
      const { clock, random, datagrams, sides } = pair(seed, {
        rttMs: 20 * seed,
        jitterMs: seed,
        loss: 0.25,
      });
      const [a, b] = sides;
      Object.assign(datagrams, { duplication: 0.1, reordering: 0.2 });
      const sent = { ordinary: [], bulk: [], latest: [] };
      for (let number = 0; number < 400; number++) {
        const kind = ['ordinary', 'ordinary', 'bulk', 'latest'][random.int(0, 3)];
        const largest = kind === 'latest' ? 1024 : random.int(0, 9) ? 40 : 5000;
        const bytes = numbered(number, random.int(3, largest), kind === 'bulk');
        sent[kind].push(bytes);
        if (kind === 'latest') a.link.sendLatest(bytes);
        else a.link.send(bytes, kind === 'bulk');
        if (random.int(0, 2) === 0) clock.run(random.int(0, 60));
      }
      clock.run(30_000);
      const messages = b.heard.filter(({ isLatest }) => !isLatest).map(({ bytes }) => bytes);
      expect(
        same(
          messages.filter((bytes) => !bytes[0]),
          sent.ordinary,
        ),
      ).toBe(true);
      expect(
        same(
          messages.filter((bytes) => bytes[0]),
          sent.bulk,
        ),
      ).toBe(true);
      const latest = b.heard.filter(({ isLatest }) => isLatest).map(numberOf);
      expect(latest).toEqual([...new Set(latest)].sort((x, y) => x - y));
      expect(latest.at(-1)).toBe(numberOf({ bytes: sent.latest.at(-1) }));
      let newest = -1;
      for (const heard of b.heard) {
        if (heard.isLatest || heard.bytes[0]) newest = Math.max(newest, numberOf(heard));
        else expect(numberOf(heard)).toBeGreaterThan(newest);
      }
      expect(a.link.backlog).toBe(0);
      expect(datagrams.dropped.replayed).toBeGreaterThan(0);
    },
  );

  test('spends under 50 bytes a turn at 25% loss, and a loss costs far less than a round trip', () => {
    const { clock, sides } = pair(1, { rttMs: 100, loss: 0.25 });
    const sentAtMs = [];
    for (let turn = 0; turn < 2000; turn++) {
      if (turn % 7 === 0) sentAtMs.push(clock.now());
      for (const { link } of sides) {
        if (turn % 7 === 0) link.send(numbered(turn, 6));
        link.sendLatest(numbered(turn, 10));
      }
      clock.run(50);
    }
    expect(sides[0].link.traffic.up / 2000).toBeLessThan(50);
    const waits = sides[1].heard
      .filter(({ isLatest }) => !isLatest)
      .map(({ atMs }, at) => atMs - sentAtMs[at]);
    // One way is 50 ms. Waiting for the next turn's packet would add 17 ms on average.
    expect(waits.reduce((sum, ms) => sum + ms) / waits.length).toBeLessThan(58);
  });

  test.each([
    [0, 400, 1500],
    [0.25, 1000, 15_000],
  ])('paces a megabyte at %f loss, and does not hold up small messages', (loss, soonestMs, latestMs) => {
    const { clock, sides } = pair(2, { rttMs: 40, loss });
    const [a, b] = sides;
    const startMs = clock.now();
    a.link.send(numbered(0, 1 << 20, true), true);
    a.link.send(numbered(1, 5));
    expect(a.link.backlog).toBeGreaterThan(1 << 20);
    clock.run(60_000, () => b.heard.length === 2);
    expect(b.heard[0].atMs - startMs).toBeLessThan(200);
    expect(b.heard[1].atMs - startMs).toBeGreaterThan(soonestMs);
    expect(b.heard[1].atMs - startMs).toBeLessThan(latestMs);
    expect(a.link.traffic.up).toBeLessThan((1.15 * (1 << 20)) / (1 - loss));
  });

  test('goes on when the 16 bits of its numbers come round', () => {
    const { clock, sides } = pair(3, { rttMs: 2 });
    for (let count = 0; count < 66_000; count++) {
      sides[0].link.send(Uint8Array.of(count));
      sides[1].link.sendLatest(Uint8Array.of(count));
      clock.run(5);
    }
    expect(sides[1].heard.length).toBe(66_000);
    expect(sides[1].heard.every(({ bytes }, count) => bytes[0] === count % 256)).toBe(true);
  });

  test('delivers what was sent before a close, and then says so at the other end only', () => {
    const { clock, sides } = pair(4, { rttMs: 100, loss: 0.25 });
    const [a, b] = sides;
    a.link.send(numbered(1, 9000));
    a.link.sendLatest(numbered(2, 5));
    a.link.close();
    clock.run(3000);
    expect([b.heard.map(numberOf), b.closed, a.closed]).toEqual([[1, 2], 'the other end closed', undefined]);
  });

  test('outlasts a short cut and a frozen program, but not a long cut', () => {
    const { clock, datagrams, sides } = pair(5, { rttMs: 100 });
    const [a, b] = sides;
    datagrams.cut(a.machine, b.machine);
    a.link.send(numbered(1, 5));
    clock.run(10_000);
    expect(b.heard).toEqual([]);
    datagrams.heal();
    clock.run(1000);
    expect(b.heard.map(numberOf)).toEqual([1]);
    for (const { machine } of sides) machine.spend(60_000);
    clock.run(70_000);
    expect([a.closed, b.closed]).toEqual([undefined, undefined]);
    datagrams.partition([a.machine], [b.machine]);
    clock.run(17_000);
    expect([a.closed, b.closed]).toEqual(['no answer for 15 s', 'no answer for 15 s']);
  });

  test('is closed, and can be paired again, when the other end starts afresh', () => {
    const { clock, sides } = pair(6, { rttMs: 100, loss: 0.25 });
    const [a, b] = sides;
    a.connect();
    a.link.send(numbered(7, 5));
    expect(clock.run(3000, () => b.closed === 'the other end started again')).toBe(true);
    b.connect();
    clock.run(3000);
    expect([a.opens, b.opens, a.closed, b.heard.map(numberOf)]).toEqual([2, 2, undefined, [7]]);
  });
});
