import { startLocal } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { meshTable } from '../mesh/table.ts';
import { ledger } from '../support/ledger.ts';
import { virtualTable } from '../support/table.ts';

const reasons = ({ heard }) => heard.requestFailed.map(({ reason }) => reason);
const near = (ms, withinMs = 700) =>
  expect.toSatisfy((value) => Math.abs(value - ms) <= withinMs, `near ${ms}`);

describe.each([
  ['a room', virtualTable],
  ['a mesh', meshTable],
])('in %s', (_, newTable) => {
  async function seated(count, settings) {
    const table = newTable();
    const peers = await table.seat(count, settings);
    table.clock.run(1000);
    const setSpeed = ({ match }, speed, forMs = 2000) => {
      match.setSpeed(speed);
      table.clock.run(forMs);
    };
    return { table, peers, setSpeed };
  }

  test('slow motion that nobody contests is free, and everyone knows who set it', async () => {
    const { table, peers, setSpeed } = await seated(2, { players: 3, vacant: [2], budgetMs: 3000 });
    expect(peers[0].match.speedSetBy).toBeUndefined();
    setSpeed(peers[0], 1.5);
    setSpeed(peers[1], 0.5, 20_000);
    for (const { match } of [...peers, await table.join()])
      expect([match.speed, match.speedSetBy, match.pauseLeftMs[1]]).toEqual([0.5, 1, near(3000)]);
  });

  test('contested slow motion costs its setter the time lost, and ends with their budget', async () => {
    const { table, peers, setSpeed } = await seated(2, { budgetMs: 10_000 });
    const [ada, bo] = peers;
    setSpeed(bo, 0.5);
    setSpeed(ada, 1);
    setSpeed(bo, 0.25, 8000);
    expect(ada.match.pauseLeftMs).toEqual([near(10_000), near(4000)]);
    table.clock.run(8000);
    expect([bo.match.speed, bo.match.speedSetBy, bo.match.pauseLeftMs[1]]).toEqual([1, 0, 0]);
    setSpeed(bo, 0.5);
    expect([ada.match.speed, reasons(bo)]).toEqual([1, [expect.stringContaining('budget')]]);
  });

  test('a player who slows the match on every turn costs another who objects once only a budget', async () => {
    const { table, peers, setSpeed } = await seated(2, { budgetMs: 1000 });
    const [ada, bo] = peers;
    bo.match.on('turn', () => bo.match.setSpeed(0.1));
    table.clock.run(1000);
    const before = ada.match.turn;
    setSpeed(ada, 1, 20_000);
    expect(ada.match.turn - before).toBeGreaterThan(320);
    expect(ada.match.pauseLeftMs[0]).toBeGreaterThan(0);
  });

  test.each([
    ['leaves', (ada) => ada.match.leave()],
    ['slows the match too', (ada, setSpeed) => [setSpeed(ada, 0.5), setSpeed(ada, 1)]],
  ])('an objection lapses when its author %s', async (_, act) => {
    const { table, peers, setSpeed } = await seated(3, { budgetMs: 3000 });
    const [ada, bo] = peers;
    setSpeed(bo, 0.5);
    setSpeed(ada, 1);
    act(ada, setSpeed);
    table.clock.run(1000);
    setSpeed(bo, 0.5, 20_000);
    expect(bo.match.speed).toBe(0.5);
  });

  test('a locked speed stays, and whoever asks is told', async () => {
    const { peers, setSpeed } = await seated(2, { lockSpeed: true });
    for (const speed of [0.5, 1, 2]) setSpeed(peers[1], speed);
    expect(peers[0].match.speed).toBe(1);
    expect(reasons(peers[1])).toEqual([expect.stringContaining('locked'), expect.stringContaining('locked')]);
  });

  test('everyone sees a pause run down, and a stall come out of the same budget', async () => {
    const { table, peers } = await seated(2, { budgetMs: 20_000 });
    const [ada, bo] = peers;
    ada.match.pause();
    table.clock.run(5000);
    for (const { match } of peers) expect(match.pauseLeftMs).toEqual([near(15_000, 300), near(20_000, 300)]);
    bo.match.resume();
    table.clock.run(1000);
    bo.machine.spend(3000);
    table.clock.run(6000);
    expect(ada.match.pauseLeftMs).toEqual([near(15_000), near(17_000)]);
  });
});

test('offline there is no budget', () => {
  const match = startLocal(ledger);
  match.setSpeed(2);
  expect([match.speedSetBy, match.pauseLeftMs]).toEqual([0, [Number.POSITIVE_INFINITY]]);
  match.leave();
});
