// What a late link or a slow machine costs the others.
import { defineGame } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

/** How long a command sent now takes to run on its sender. */
function lagOf(table, { match }) {
  const sentAtMs = table.clock.now();
  match.send({ type: 'add', n: 1 });
  table.clock.run(10_000, () => match.pending.length === 0);
  return table.clock.now() - sentAtMs;
}

const causesFor = ({ heard }) =>
  new Set(heard.status.flatMap(({ waitingFor }) => waitingFor.map(({ cause }) => cause)));

describe("lateness: 'adaptive'", () => {
  async function afterOutage(outageMs) {
    const table = virtualTable();
    const [steady, shaky] = await table.seat(2, { lateness: 'adaptive' });
    table.clock.run(2000);
    const turnBefore = steady.match.turn;
    shaky.machine.spend(outageMs);
    shaky.match.send({ type: 'add', n: 7 });
    table.clock.run(outageMs);
    const during = { status: steady.match.status, turns: steady.match.turn - turnBefore };
    table.clock.run(3000);
    expect(steady.heard.effect).toEqual([7]);
    expect(commonHashes([steady, shaky]).size).toBe(1);
    return { ...during, stallMs: steady.match.stats.stallMs };
  }

  test('passes over a hiccup, and loses no command', async () => {
    expect(await afterOutage(900)).toMatchObject({ stallMs: 0, status: { kind: 'playing' } });
  });

  test('waits for a player who is more than a second behind', async () => {
    const { status, turns } = await afterOutage(6000);
    expect(status).toEqual({ kind: 'waiting', waitingFor: [{ player: 1, cause: 'network' }] });
    expect(turns).toBeGreaterThanOrEqual(20);
    expect(turns).toBeLessThanOrEqual(24);
  });

  test('drops a player who has gone, after the timeout', async () => {
    const table = virtualTable();
    const [steady, gone] = await table.seat(2, { lateness: 'adaptive', timeoutMs: 5000 });
    gone.machine.crash(true);
    table.clock.run(7000);
    expect(steady.heard.turn.flatMap(({ left }) => left)).toEqual([{ player: 1, reason: 'timeout' }]);
    expect(steady.match.status.kind).toBe('playing');
  });

  test("one player's losses stall nobody else", () => {
    const links = [{ rttMs: 60, loss: 0.03 }, { rttMs: 60 }];
    const play = (lateness) => virtualMatch(ledger, { turns: 1200, bot: ledgerBot, links, lateness }).peers;
    const [lossy, clean] = play('adaptive');
    expect(clean.stallPercent).toBe(0);
    expect(lossy.commandsApplied).toBe(lossy.commandsSent);
    expect(play('wait')[1].stallPercent).toBeGreaterThan(0);
  });
});

describe('a machine that needs 100 ms for a turn of 50', () => {
  test.each([
    ['wait', 40],
    ['adaptive', 40],
    ['wait', 400],
  ])('sets the pace without a queue of turns, with %s at %i ms', async (lateness, rttMs) => {
    const table = virtualTable({ link: { rttMs } });
    const [fast, slow] = await table.seat(2, { lateness });
    slow.match.on('turn', () => slow.machine.spend(100));
    table.clock.run(10_000);
    const turnBefore = fast.match.turn;
    table.clock.run(10_000);
    expect(fast.match.turn - turnBefore).toBeGreaterThanOrEqual(97);
    expect(lagOf(table, slow)).toBeLessThan(2 * rttMs + 420);
    expect(lagOf(table, fast)).toBeLessThan(2 * rttMs + 300);
  });

  test('counts the time that the page takes between turns', async () => {
    const table = virtualTable();
    const [, slow] = await table.seat(2);
    slow.match.on('turn', () => {
      slow.machine.spend(20);
      slow.machine.after(0, () => slow.machine.spend(80));
    });
    table.clock.run(20_000);
    for (let count = 0; count < 20; count++) expect(lagOf(table, slow)).toBeLessThan(800);
  });

  test('gets back to full speed when its load ends', async () => {
    const table = virtualTable();
    const [fast, slow] = await table.seat(2);
    const stop = slow.match.on('turn', () => slow.machine.spend(100));
    table.clock.run(10_000);
    stop();
    table.clock.run(2000);
    const turnBefore = fast.match.turn;
    table.clock.run(5000);
    expect(fast.match.turn - turnBefore).toBeGreaterThanOrEqual(100);
  });
});

describe('before the first turn', () => {
  test('a far player is waited for because of the network', async () => {
    const table = virtualTable();
    const far = table.network.machine({ rttMs: 1200 });
    const [near] = await table.clock.until(
      Promise.all([table.enter({ players: 2 }), table.enter({ players: 2 }, far)]),
    );
    table.clock.run(5000);
    expect(causesFor(near)).toEqual(new Set(['network']));
  });

  test('a player whose `init` is slow is waited for because of the processor', async () => {
    const table = virtualTable();
    const machine = table.network.machine({ rttMs: 40 });
    const init = (context) => {
      machine.spend(2000);
      return ledger.init(context);
    };
    const slow = table.enter({ players: 2, game: defineGame({ ...ledger, init }) }, machine);
    const [fast] = await table.clock.until(Promise.all([table.enter({ players: 2 }), slow]));
    table.clock.run(5000);
    expect(causesFor(fast)).toContain('cpu');
  });
});
