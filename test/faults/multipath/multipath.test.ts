import { expect, test } from 'vitest';
import { SIMULATIONS } from '../simulations.ts';
import { runDatagramMatchFaults } from './matches.ts';
import { runMultipathFaults } from './simulation.ts';

const { testSeeds } = SIMULATIONS.multipath;

test('a link with a channel beside its socket survives seeded faults', { timeout: 240_000 }, () => {
  const runs = Array.from({ length: testSeeds }, (_, seed) => runMultipathFaults(seed));
  // The faults must have an effect, or the simulation shows nothing.
  expect(runs.filter(({ fallbacks }) => fallbacks > 0).length).toBeGreaterThan(testSeeds / 2);
  expect(runs.filter(({ offers }) => offers > 1).length).toBeGreaterThan(testSeeds / 4);
});

test('whole matches survive seeded faults on such links', { timeout: 240_000 }, () => {
  const seeds = SIMULATIONS.datagrams.testSeeds;
  const runs = Array.from({ length: seeds }, (_, seed) => runDatagramMatchFaults(seed));
  for (const kind of ['left a channel', 'played on'])
    expect(runs.filter((seen) => seen.has(kind)).length, kind).toBeGreaterThan(seeds / 2);
});
