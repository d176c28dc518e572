import { describe, expect, test } from 'vitest';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

describe('delay', () => {
  test('each player pays for their own round trip only', () => {
    const rtts = [20, 80, 150, 300];
    const links = rtts.map((rttMs) => ({ rttMs, jitterMs: 5 }));
    const { peers } = virtualMatch(ledger, { players: 4, turns: 1200, bot: ledgerBot, links });
    for (const { player, latencyMs, stallPercent } of peers) {
      expect(latencyMs.mean).toBeGreaterThan(rtts[player]);
      expect(latencyMs.mean).toBeLessThanOrEqual(rtts[player] + 75);
      expect(stallPercent).toBeLessThan(0.5);
    }
  });

  test('it rises within two seconds, and falls without squeezing a turn by more than a tenth', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2);
    table.clock.run(5000);
    a.machine.conditions = { rttMs: 600 };
    table.clock.run(2000);
    expect(a.match.stats.delayMs).toBeGreaterThan(600);
    table.clock.run(3000);
    const { stallMs } = b.match.stats;
    table.clock.run(5000);
    a.machine.conditions = { rttMs: 40 };
    const times = [];
    a.match.on('turn', () => times.push(table.clock.now()));
    table.clock.run(1000);
    expect(a.match.stats.delayMs).toBeGreaterThan(400);
    table.clock.run(60_000);
    expect(a.match.stats.delayMs).toBeLessThan(100);
    expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBeGreaterThan(44.9);
    expect(b.match.stats).toMatchObject({ stallMs, delayMs: expect.toSatisfy((ms) => ms < 100) });
  });

  test.each([0.995, 1.005])('a clock that runs at %f of true speed causes no stall', async (rate) => {
    const table = virtualTable();
    const skewed = table.network.machine({ rttMs: 40 }, { offsetMs: 1e9, rate });
    const peers = await table.clock.until(
      Promise.all([table.enter({ players: 2 }), table.enter({ players: 2 }, skewed)]),
    );
    table.clock.run(120_000);
    for (const { match } of peers) {
      expect(match.stats.stallMs).toBe(0);
      expect(match.stats.delayMs).toBeLessThan(110);
    }
  });

  test('after a freeze a peer catches up in slices', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2, { lateness: 'skip' });
    table.clock.run(1000);
    a.match.on('turn', () => a.machine.spend(3));
    a.machine.spend(3000);
    let longestRun = 0;
    let run = 0;
    a.match.on('turn', () => {
      longestRun = Math.max(longestRun, ++run);
      table.clock.after(0, () => {
        run = 0;
      });
    });
    table.clock.run(5000);
    expect(longestRun).toBeLessThanOrEqual(6);
    expect(b.match.turn - a.match.turn).toBeLessThan(10);
  });
});

describe('waiting', () => {
  test('a silent player is named, and then dropped on one turn for all', async () => {
    const table = virtualTable();
    const [a, b, c] = await table.seat(3);
    table.clock.run(1000);
    c.machine.crash(true);
    table.clock.run(29_000);
    expect(a.match.status).toEqual({ kind: 'waiting', waitingFor: [{ player: 2, cause: 'network' }] });
    table.clock.run(4000);
    expect(a.match.status).toEqual({ kind: 'playing', waitingFor: [] });
    expect(a.heard.turn.flatMap(({ left }) => left)).toEqual([{ player: 2, reason: 'timeout' }]);
    expect(a.match.stats.stallMs).toBeGreaterThan(29_000);
    expect(commonHashes([a, b]).size).toBe(1);
  });

  test('a slow machine slows the match, and is named for it', async () => {
    const table = virtualTable();
    const [a, slow] = await table.seat(2);
    slow.match.on('turn', () => slow.machine.spend(100));
    table.clock.run(20_000);
    expect(a.match.turn).toBeLessThan(280);
    expect(a.heard.status).toContainEqual({
      kind: expect.any(String),
      waitingFor: [{ player: 1, cause: 'cpu' }],
    });
  });

  test('skipping, an outage stalls nobody else, costs no budget and loses no command', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2, { lateness: 'skip', budgetMs: 1000 });
    table.clock.run(1000);
    b.machine.offlineUntilMs = table.clock.now() + 8000;
    b.machine.blackhole();
    for (let n = 0; n < 8; n++) {
      b.match.send({ type: 'add', n });
      table.clock.run(1000);
    }
    expect(a.match.status).toEqual({ kind: 'playing', waitingFor: [{ player: 1, cause: 'network' }] });
    table.clock.run(3000);
    expect(a.heard.effect).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    expect(a.match.stats.stallMs).toBe(0);
    b.match.pause();
    table.clock.run(500);
    expect(a.match.status.kind).toBe('paused');
  });

  test('a player whose stalls have used their budget is skipped, and cannot pause', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2, { budgetMs: 2000 });
    table.clock.run(1000);
    b.machine.spend(10_000);
    table.clock.run(12_000);
    expect(a.match.stats.stallMs).toBeGreaterThan(1900);
    expect(a.match.stats.stallMs).toBeLessThan(3000);
    b.match.pause();
    table.clock.run(500);
    expect(a.match.status.kind).toBe('playing');
  });
});

describe('pause, speed and chat', () => {
  test('a pause stops turns but not chat, is no stall, and keeps commands', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2, { name: '<b>' });
    table.clock.run(1000);
    a.match.pause();
    table.clock.run(500);
    const { turn } = b.match;
    b.match.chat('back soon');
    b.match.send({ type: 'add', n: 4 });
    table.clock.run(60_000);
    expect([b.match.turn, b.match.status]).toEqual([turn, { kind: 'paused', pausedBy: 0, waitingFor: [] }]);
    for (const { heard } of [a, b]) expect(heard.chat).toEqual([{ from: 1, name: '<b>', text: 'back soon' }]);
    b.match.resume();
    table.clock.run(1000);
    expect(b.match.turn - turn).toBeGreaterThan(12);
    expect(b.match.turn - turn).toBeLessThan(21);
    expect([a.heard.effect, a.match.stats.stallMs]).toEqual([[4], 0]);
  });

  test.each(['leaves', 'runs out'])('a pause ends when its owner %s', async (how) => {
    const table = virtualTable();
    const [a, b] = await table.seat(2, { budgetMs: 5000 });
    table.clock.run(1000);
    a.match.pause();
    table.clock.run(2000);
    expect(b.match.status.kind).toBe('paused');
    if (how === 'leaves') a.match.leave();
    table.clock.run(how === 'leaves' ? 500 : 4000);
    expect(b.match.status.kind).toBe('playing');
  });

  test.each([0.5, 4])('speed %f holds for everyone', async (speed) => {
    const table = virtualTable();
    const [a, b] = await table.seat(2);
    a.match.setSpeed(speed);
    table.clock.run(3000);
    const { turn } = b.match;
    table.clock.run(10_000);
    expect(Math.abs(b.match.turn - turn - 200 * speed)).toBeLessThan(4);
    expect(b.match.speed).toBe(speed);
    expect(() => a.match.setSpeed(100)).toThrow(/0.1 to 8/);
  });

  test('chat has a length and a rate', async () => {
    const [{ match }] = await virtualTable().seat(1);
    expect(() => match.chat('x'.repeat(501))).toThrow(/500/);
    for (let line = 0; line < 20; line++) match.chat('hi');
    expect(() => match.chat('hi')).toThrow(/20 lines/);
  });
});

test.each([3000, 5200, 7400])(
  'an outage of %i ms is over for its victim when it is for the others',
  async (outageMs) => {
    const table = virtualTable({ link: { rttMs: 600 } });
    const [victim, other] = await table.seat(2);
    table.clock.run(5000);
    victim.machine.offlineUntilMs = table.clock.now() + outageMs;
    victim.machine.blackhole();
    table.clock.run(30_000);
    for (const { match } of [victim, other]) expect(match.stats.stallMs).toBeLessThan(outageMs + 5000);
    expect(Math.abs(victim.match.stats.stallMs - other.match.stats.stallMs)).toBeLessThan(1000);
  },
);
