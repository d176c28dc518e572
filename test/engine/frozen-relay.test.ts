import { expect, test } from 'vitest';
import { commonHashes, virtualTable } from '../support/table.ts';

test.each([5000, 40_000])('a relay frozen for %i ms times nobody out', async (frozenMs) => {
  const { seat, join, clock, network } = virtualTable();
  const peers = [...(await seat(2, { timeoutMs: 3000 })), await join({ spectator: true })];
  clock.run(1000);
  network.relay.machine.spend(frozenMs);
  // Node runs its timers before it reads its sockets, so nothing that the peers sent may be there to save them.
  for (const { machine } of peers) machine.blackhole();
  clock.run(frozenMs + 3000);
  const { turn } = peers[0].match;
  clock.run(2000);
  expect(peers.map(({ match }) => match.ending)).toEqual([undefined, undefined, undefined]);
  expect(peers[0].match.turn).toBeGreaterThan(turn + 30);
  expect(peers[0].heard.turn.flatMap(({ left }) => left)).toEqual([]);
  expect(commonHashes(peers).size).toBe(1);
});

test("a relay's freeze is billed to no player's budget", async () => {
  const { seat, clock, network } = virtualTable();
  const [{ match }] = await seat(2, { budgetMs: 4000 });
  clock.run(1000);
  network.relay.machine.spend(8000);
  clock.run(12_000);
  match.pause();
  clock.run(2000);
  expect(match.status.kind).toBe('paused');
});

test('a player who goes during the freeze still times out', async () => {
  const { seat, clock, network } = virtualTable();
  const [stayer, goer] = await seat(2, { timeoutMs: 3000 });
  network.relay.machine.spend(8000);
  goer.machine.crash(true);
  clock.run(13_000);
  expect(stayer.heard.turn.flatMap(({ left }) => left)).toMatchObject([{ player: 1, reason: 'timeout' }]);
});

test("a creator's setup that is on its way outlasts the freeze", async () => {
  const { enter, clock, network } = virtualTable({ link: { rttMs: 40, bytesPerSecond: 100_000 } });
  const joining = enter({ players: 1, options: 'map'.repeat(100_000) });
  clock.run(1000);
  network.relay.machine.spend(7000);
  expect((await clock.until(joining)).match.setup.options).toHaveLength(300_000);
});
