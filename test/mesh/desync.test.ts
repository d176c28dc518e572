import { expect, test } from 'vitest';
import { createRandom } from '../../sim/numbers/random.ts';
import { commonHashes } from '../support/table.ts';
import { meshTable } from './table.ts';

/** Changes one field after a turn, so that the next is the first to differ. */
function corrupt({ match }, afterTurn, by = 1) {
  match.on('turn', ({ turn }) => {
    if (turn === afterTurn) match.state.comings += by;
  });
}

test.each([0, 1, 2, 3, 4, 5])(
  'under loss, every report names the exact turn, and the odd peer repairs (%i)',
  async (seed) => {
    const { seat, clock } = meshTable({ seed, link: { rttMs: 80, loss: 0.3 } });
    const peers = await seat(3);
    const odd = peers[seed % 3];
    corrupt(odd, 30);
    clock.run(8000);
    for (const { heard, match } of peers) {
      expect(heard.desync).toMatchObject([{ turn: 31, message: expect.stringContaining('comings') }]);
      expect(match.turn).toBeGreaterThan(120);
    }
    expect(odd.heard.reset).toMatchObject([{ cause: 'repair' }]);
    expect(commonHashes(peers).size).toBe(1);
  },
);

test('a difference that heals by itself is found, though no heartbeat of its turn arrives', async () => {
  const { seat, clock, datagrams } = meshTable({ link: { rttMs: 600 } });
  const peers = await seat(3);
  const [a, b, odd] = peers;
  corrupt(odd, 30);
  corrupt(odd, 31, -1);
  clock.run(10_000, () => odd.match.turn === 29);
  datagrams.partition([odd.machine], [a.machine, b.machine]);
  clock.run(300);
  datagrams.heal();
  clock.run(6000);
  for (const { heard } of peers) expect(heard.desync).toMatchObject([{ turn: 31 }]);
});

test("with onTie 'repair', seat 1 takes seat 0's state", async () => {
  const { seat, clock } = meshTable({ link: { rttMs: 80, loss: 0.2 } });
  const peers = await seat(2, { onTie: 'repair' });
  corrupt(peers[0], 20);
  clock.run(5000);
  for (const { heard, match } of peers) {
    expect(heard.desync).toMatchObject([{ turn: 21, odd: [], repairedFrom: [0] }]);
    expect([match.status.kind, match.state.comings]).toEqual(['playing', 1]);
  }
  expect(commonHashes(peers).size).toBe(1);
});

test('a tie blames nobody and stops both', async () => {
  const { seat, clock } = meshTable({ link: { rttMs: 80, loss: 0.2 } });
  const peers = await seat(2);
  corrupt(peers[1], 20);
  clock.run(5000);
  for (const { heard, match } of peers) {
    expect(heard.desync).toMatchObject([{ turn: 21, message: expect.stringContaining('comings') }]);
    expect(match.ending.reason).toBe('desync');
  }
});

test('a peer that may not repair departs, and its seat stays closed', async () => {
  const { seat, clock, join } = meshTable();
  const [odd, ...rest] = await seat(3, { onDesync: 'stop' });
  corrupt(odd, 20);
  clock.run(4000);
  expect(odd.match.ending.reason).toBe('desync');
  expect(rest[0].heard.turn.flatMap(({ left }) => left)).toEqual([{ player: 0, reason: 'desync' }]);
  await expect(join({ secret: odd.match.secret })).rejects.toMatchObject({ code: 'desync' });
  expect(commonHashes(rest).size).toBe(1);
});

test('a desync is repaired while the members are deciding about another fault', {
  timeout: 60_000,
}, async () => {
  for (const seed of [0, 1, 29, 71, 127, 153, 258]) {
    const random = createRandom(`desync ${seed}`);
    const { seat, clock, datagrams } = meshTable({ seed, link: { rttMs: 60, loss: 0.1 } });
    const peers = await seat(4, { timeoutMs: 1000 });
    const [odd, lost] = random.shuffle([...peers]);
    corrupt(odd, random.int(10, 30));
    clock.run(10_000, () => lost.match.turn >= 20);
    for (const { machine } of peers) datagrams.cut(lost.machine, machine);
    clock.run(random.int(500, 2500));
    datagrams.heal();
    clock.run(6000);
    for (const { match } of peers) expect(match.turn, `seed ${seed}`).toBeGreaterThan(70);
    expect(commonHashes(peers).size, `seed ${seed}`).toBe(1);
    expect(odd.heard.desync, `seed ${seed}`).toHaveLength(1);
  }
});
