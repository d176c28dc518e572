import { describe, expect, test } from 'vitest';
import { createRandom } from '../../sim/numbers/random.ts';
import { viaDatagrams, viaMesh } from '../../testkit/network/virtual-datagram.ts';
import { VirtualPath } from '../../testkit/network/virtual-path.ts';
import { playVirtually } from '../../testkit/virtual-match.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';
import { pair } from '../support/link-pair.ts';

/** Counts the packets that each side of a link sends, and drops those that `isLost` picks. */
function counted(conditions, isLost = (_side, _count) => false) {
  const { clock, datagrams, sides } = pair(1, conditions);
  const packets = [0, 0];
  const send = datagrams.send.bind(datagrams);
  datagrams.send = (from, ...rest) => {
    const side = sides.findIndex(({ machine }) => machine === from);
    if (!isLost(side, ++packets[side])) send(from, ...rest);
  };
  /** Each side sends a message a turn. Returns each side's packets a turn. */
  return (turns, bytes = 10) => {
    const before = [...packets];
    for (let turn = 0; turn < turns; turn++) {
      for (const { link } of sides) link.send(new Uint8Array(bytes));
      clock.run(50);
    }
    return packets.map((count, side) => (count - before[side]) / turns);
  };
}

describe('copies of a packet', () => {
  test.each([0, 30])('are not sent on a link with %i ms of jitter and no loss', (jitterMs) => {
    const play = counted({ rttMs: 60, jitterMs });
    play(1);
    expect(play(500)).toEqual([1, 1]);
  });

  test('are as many as that direction needs, and stop when the loss does', () => {
    let isLossy = true;
    const play = counted({ rttMs: 60 }, (side, count) => isLossy && side === 0 && count % 20 === 0);
    play(100);
    expect(play(100)).toEqual([3, 2]);
    isLossy = false;
    play(3000);
    expect(play(100)).toEqual([1, 1]);
  });

  test('are few when packets are large, since loss may mean that the link is full', () => {
    const play = counted({ rttMs: 20, loss: 0.05 });
    play(100);
    expect(Math.max(...play(200, 500))).toBeLessThan(1.9);
  });
});

describe('four players', () => {
  const play = (wiring, links) =>
    playVirtually(ledger, { players: 4, turns: 1200, seed: 1, links, bot: ledgerBot }, wiring).peers;

  test.each([0.01, 0.05])('of a room barely notice %f loss', (loss) => {
    for (const { stallPercent, latencyMs } of play(viaDatagrams, { rttMs: 60, loss })) {
      expect(stallPercent).toBeLessThan(0.3);
      expect(latencyMs.mean).toBeLessThanOrEqual(150);
    }
  });

  test('of a mesh play through outages of 200 ms that take a quarter of the time', () => {
    for (const { stallPercent, latencyMs } of play(viaMesh, { rttMs: 100, loss: 0.25, burstMs: 200 })) {
      expect(stallPercent).toBeLessThan(3);
      expect(latencyMs.mean).toBeLessThanOrEqual(450);
    }
  });
});

test.each([5, 50])('bursts keep their length and their share with a packet every %i ms', (everyMs) => {
  const path = new VirtualPath(() => ({ loss: 0.25, burstMs: 200 }), createRandom(1));
  let fates = '';
  for (let atMs = 0; atMs < 1_000_000; atMs += everyMs)
    fates += path.transitMs(atMs) === undefined ? 'x' : ' ';
  const runsMs = fates.match(/x+(?= )/g).map(({ length }) => length * everyMs);
  expect(Math.min(...runsMs)).toBe(200);
  expect(runsMs.reduce((sum, ms) => sum + ms) / 1_000_000).toBeCloseTo(0.25, 1);
});
