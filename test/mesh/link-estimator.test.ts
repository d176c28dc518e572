import { expect, test } from 'vitest';
import { LinkEstimator } from '../../engine/mesh/connections/link-estimator.ts';
import { readHeartbeat, writeHeartbeat } from '../../engine/mesh/messages.ts';

const sent = (stampMs, report) =>
  readHeartbeat(
    writeHeartbeat({ closed: 0, reached: 0, generation: 0, stampMs, isStampWhole: !!report, report }),
  );

test('a link is measured rightly after a freeze that is longer than a short time stamp can tell', () => {
  const estimator = new LinkEstimator();
  estimator.restart(0);
  estimator.observe(sent(250), 72_000, 50);
  const report = { floorMs: 40, marginMs: 0, serial: 0, leadMs: 0 };
  estimator.observe(sent(72_010, report), 72_050, 50);
  estimator.observe(sent(72_060), 72_100, 50);
  expect(estimator).toMatchObject({ stampMs: 72_060, rttMs: 80, offsetMs: 0 });
});
