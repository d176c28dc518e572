import { defineGame } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { virtualTable } from '../support/table.ts';

test("stats keeps the rules' time apart from the engine's, and a listener's out of both", async () => {
  const table = virtualTable();
  const machine = table.network.machine({ rttMs: 40 });
  const game = defineGame({
    name: 'slow',
    version: '1',
    commands: {},
    init: () => ({}),
    step: () => machine.spend(6),
    digest: () => [machine.spend(2)],
    snapshots: false,
  });
  const { match } = await table.join({ game, players: 1 }, machine);
  match.on('turn', () => machine.spend(5));
  table.clock.run(10_000);
  expect(match.stats).toMatchObject({
    stepMs: expect.closeTo(8),
    rulesMs: expect.closeTo(6),
    engineMs: expect.closeTo(2),
  });
});
