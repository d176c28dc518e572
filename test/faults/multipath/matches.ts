// The room simulation's matches and faults, with a data channel beside each socket, and cuts of those channels.
import { createRandom } from '../../../sim/numbers/random.ts';
import { atRandomTimes, strikeClient } from '../room/faults.ts';
import { drawSettings, FAULTS_MS, Scenario } from '../room/scenario.ts';
import { memoryRelay } from '../room/simulation.ts';
import { VirtualChannels } from './virtual-channels.ts';

function relayWithDatagrams(scenario: Scenario) {
  const { server } = memoryRelay(scenario);
  const channels = new VirtualChannels(scenario.network);
  return {
    server,
    channels,
    dial: (machine) => channels.dial(machine, server),
    heal: () => channels.datagrams.heal(),
  };
}

function cutDatagrams(scenario) {
  const { random, living, clock, network, hosting } = scenario;
  if (living.length === 0) return;
  const { id, machine } = random.pick(living);
  const up = [machine, network.relay.machine];
  const routes = random.pick([[up], [up.toReversed()], [up, up.toReversed()]]);
  const durationMs = random.int(0, random.pick([600, FAULTS_MS]));
  scenario.note(`datagrams of client ${id} are cut for ${durationMs} ms`);
  for (const route of routes) hosting.channels.datagrams.cut(...route);
  clock.after(durationMs, () => routes.map((route) => hosting.channels.datagrams.heal(...route)));
}

/** Returns the kinds of thing that happened, and throws with the seed if a promise was broken. */
export function runDatagramMatchFaults(seed: number): Set<string> {
  const scenario = new Scenario(seed, drawSettings(createRandom(`settings ${seed}`)), relayWithDatagrams);
  const { clock, random, judge, hosting } = scenario;
  try {
    scenario.startFounders();
    atRandomTimes(scenario, random.int(0, 6), () => strikeClient(scenario));
    atRandomTimes(scenario, random.int(1, 6), () => cutDatagrams(scenario));
    clock.run(FAULTS_MS);
    if (hosting.channels.moves.some(({ toChannel }) => !toChannel)) judge.seen.add('left a channel');
    for (const durationMs of scenario.healAndJudge()) clock.run(durationMs);
  } catch (cause) {
    throw scenario.explain(cause);
  }
  return judge.seen;
}
