import { expect, test } from 'vitest';
import skirmish, { bot } from '../../examples/skirmish/index.ts';
import { playBot } from '../../testkit/bot-player.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

test('a peer that joins in mid-battle, with a cold cache, stays in sync', async () => {
  const table = virtualTable({ game: skirmish });
  const peers = await table.seat(2, { players: 3, vacant: [2], options: { units: 300, endless: true } });
  for (const { match, machine } of peers) playBot(match, bot, machine, { turns: 0 });
  let deaths = 0;
  peers[0].match.on('effect', ({ type }) => {
    if (type === 'died') deaths++;
  });
  expect(table.clock.run(300_000, () => deaths > 10)).toBe(true);
  const late = await table.join();
  playBot(late.match, bot, late.machine, { turns: 0 });
  const before = deaths;
  table.clock.run(15_000);
  expect(deaths).toBeGreaterThan(before);
  expect([late.heard.desync, late.match.status.kind, commonHashes([...peers, late]).size]).toEqual([
    [],
    'playing',
    1,
  ]);
});
