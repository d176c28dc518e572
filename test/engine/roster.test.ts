import { expect, test } from 'vitest';
import { virtualTable } from '../support/table.ts';

const data = 'x'.repeat(1000);
/** Four seconds of the rate, the burst, and room for the turns. */
const MOST_BYTES = 4 * 64_000 + 256_000 + 30_000;

test('spectators who come and go cannot fill a link with lists of members', async () => {
  const { seat, join, clock } = virtualTable({ link: { rttMs: 4 } });
  const [{ match }] = await seat(2);
  for (let n = 0; n < 8; n++) await join({ spectator: true, data });
  const [bytesBefore, untilMs] = [match.stats.bytesDown, clock.now() + 4000];
  let visits = 0;
  for (; clock.now() < untilMs; visits++) (await join({ spectator: true, data })).match.leave();
  expect(visits).toBeGreaterThan(60);
  expect(match.stats.bytesDown - bytesBefore).toBeLessThan(MOST_BYTES);

  await join({ spectator: true, name: 'last' });
  clock.run(500);
  expect(match.members.map(({ name }) => name)).toContain('last');
  expect(match.members).toHaveLength(11);
});

async function bytesOfReconnecting(players) {
  const { seat, clock } = virtualTable();
  const peers = await seat(players, { data });
  clock.run(500);
  const total = () => peers.reduce((sum, { match }) => sum + match.stats.bytesDown, 0);
  const before = total();
  for (const [index, { machine }] of peers.entries()) {
    machine.offlineUntilMs = clock.now() + 20 * index;
    machine.cut();
  }
  clock.run(2500);
  for (const { match } of peers) {
    expect(match.status.kind).toBe('playing');
    expect(match.members).toEqual(peers[0].match.members);
  }
  expect(peers[0].match.members.filter(({ connected, ready }) => connected && ready)).toHaveLength(players);
  return total() - before;
}

test('everyone reconnecting costs bytes in proportion to the square', async () => {
  expect((await bytesOfReconnecting(16)) / (await bytesOfReconnecting(4))).toBeLessThan(17);
});

test("a member's coming and going costs the others its own entry, and not theirs", async () => {
  const { seat, join, clock } = virtualTable();
  const [{ match }] = await seat(8, { data });
  clock.run(500);
  const before = match.stats.bytesDown;
  const visitor = await join({ spectator: true, name: 'visitor' });
  clock.run(200);
  expect([match.members.at(-1).name, match.spectatorCount]).toEqual(['visitor', 1]);
  visitor.match.leave();
  clock.run(200);
  expect([match.members.length, match.spectatorCount]).toEqual([8, 0]);
  expect(match.stats.bytesDown - before).toBeLessThan(data.length);
});
