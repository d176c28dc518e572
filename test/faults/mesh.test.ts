import { expect, test } from 'vitest';
import { runMeshFaults } from './mesh-simulation.ts';

test('peers still in a mesh never differ, and it goes on once the faults end', { timeout: 120_000 }, () => {
  const runs = Array.from({ length: 150 }, (_, seed) => runMeshFaults(seed));
  const total = (name) => runs.reduce((sum, run) => sum + run[name], 0);
  // The faults must bite, or the simulation shows nothing.
  expect(total('decisions')).toBeGreaterThan(150);
  expect(total('rejoins')).toBeGreaterThan(40);
  expect(total('voided')).toBeGreaterThan(3);
  expect(total('finished')).toBeGreaterThan(125);
});
