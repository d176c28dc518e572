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
