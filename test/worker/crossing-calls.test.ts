// Calls that the page makes while an earlier one is still on its way to the worker.
import { expect, test } from 'vitest';
import { ledger } from '../support/ledger.ts';
import { rig } from './rig.ts';

test('stopping a prediction while the next one starts leaves the next one running', async () => {
  const { worker, until, run } = await rig(ledger, { link: { rttMs: 200 } });
  const match = await until(worker.join({ players: 1 }));
  await run(1000);
  const first = await match.predict();
  const starting = match.predict();
  first.stop();
  const second = await starting;
  await run(1000);
  expect(second.turn).toBeGreaterThan(match.turn + 2);
});

test.each(['dispose', 'close'])(
  'a command sent just after %s stays pending, and is no error',
  async (how) => {
    const { worker, until } = await rig(ledger);
    const match = await until(worker.join({ players: 1 }));
    const leaving = how === 'dispose' ? match.dispose() : worker.close();
    await Promise.all([match.send({ type: 'add', n: 1 }), leaving]);
    expect(match.pending).toMatchObject([{ type: 'add', n: 1 }]);
  },
);
