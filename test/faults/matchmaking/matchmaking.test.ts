import { expect, test } from 'vitest';
import { SIMULATIONS } from '../simulations.ts';
import { runMatchmakingFaults } from './simulation.ts';

test('each seeker gets one full match, under seeded cancels and crashes', { timeout: 240_000 }, async () => {
  const runs = [];
  for (let seed = 0; seed < SIMULATIONS.matchmaking.testSeeds; seed++)
    runs.push(await runMatchmakingFaults(seed));
  // The faults must have an effect, or the simulation shows nothing.
  for (const kind of ['waited again', 'vacant seats', 'piped', 'room restored'])
    expect(runs.filter((seen) => seen.has(kind)).length, kind).toBeGreaterThan(2);
});
