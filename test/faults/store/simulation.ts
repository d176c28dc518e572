// The room simulation's matches and judge, on several relays that share a store, with faults of both.
import { createRandom } from '../../../sim/numbers/random.ts';
import { atRandomTimes, strikeClient } from '../room/faults.ts';
import { drawSettings, FAULTS_MS, Scenario } from '../room/scenario.ts';
import { Cluster } from './cluster.ts';
import { endUnderFaults } from './ending.ts';
import { failOver, strikeRelay } from './faults.ts';

/** Lets virtual time pass, and the relays' promises settle between timers. */
export const pass = (clock, durationMs) =>
  clock.until(new Promise((resolve) => clock.after(durationMs, resolve)));

/** Returns the kinds of thing that happened, and throws with the seed if a promise was broken. */
export async function runStoreFaults(seed: number): Promise<Set<string>> {
  const draws = createRandom(`store settings ${seed}`);
  const scenario = new Scenario(seed, drawSettings(draws), (each) => new Cluster(each, draws.int(1, 3)));
  const { clock, random } = scenario;
  try {
    scenario.startFounders();
    atRandomTimes(scenario, random.int(0, 5), () => strikeClient(scenario));
    atRandomTimes(scenario, random.int(1, 5), () => strikeRelay(scenario));
    atRandomTimes(scenario, random.int(0, 1), () => failOver(scenario));
    await pass(clock, FAULTS_MS);
    for (const durationMs of scenario.healAndJudge(endUnderFaults(scenario))) await pass(clock, durationMs);
    scenario.hosting.storeJudge.checkLogs();
  } catch (cause) {
    throw scenario.explain(cause);
  }
  return scenario.judge.seen;
}
