import { setImmediate as nextPass } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SpectatorQueue } from '../../server/connections/spectator-queue.ts';

test('spectators who arrive together are let in four to a pass of the event loop, in order', async () => {
  const queue = new SpectatorQueue();
  const admitted = [];
  for (let index = 0; index < 10; index++) queue.wait().then(() => admitted.push(index));
  const counts = [];
  while (admitted.length < 10) {
    await nextPass();
    counts.push(admitted.length);
  }
  expect(counts).toEqual([4, 8, 10]);
  expect(admitted).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  await expect(queue.wait()).resolves.toBeUndefined();
});
