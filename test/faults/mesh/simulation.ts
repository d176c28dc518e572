// One seed drives a mesh and its faults. Safety is judged throughout; then the network heals and progress is demanded.
import { MAX_STEP_MS } from '../game-copy.ts';
import { Cluster } from './cluster.ts';
import { FOLLOW_UP_MS, injectFaults } from './faults.ts';
import { Judge } from './judge.ts';

function startMatch(cluster: Cluster) {
  const { players, vacant } = cluster.scenario;
  for (let seat = 0; seat < players; seat++) if (!vacant.includes(seat)) cluster.start(seat, 'found');
  const hasStarted = () => cluster.programs.every(({ match }) => match);
  cluster.run(5000, hasStarted);
  cluster.demand(hasStarted(), 'the match did not start');
}

function healAndFinish(cluster: Cluster) {
  cluster.heal();
  cluster.setLinks({ loss: 0 });
  if (cluster.story.some((fault) => /restart|pause/.test(fault))) cluster.run(FOLLOW_UP_MS);
  cluster.isSending = false;
  const isSettled = ({ isPlaying, match, machine, consensus }) =>
    isPlaying &&
    match.pending.length === 0 &&
    match.status.kind === 'playing' &&
    machine.trueMs <= cluster.nowMs + MAX_STEP_MS &&
    consensus.requestedAtMs === undefined;
  const hasRecovered = () => {
    const { running } = cluster;
    for (const { match } of running) if (match?.status.kind === 'paused') match.resume();
    return running.every((program) => isSettled(program) && program.epoch.number === running[0].epoch.number);
  };
  // Crashed members may be found one after another, and a frozen one has to wake up first.
  // A joiner who has lost the relay tries to reach it for a minute.
  const limitMs = 70_000 + 6 * cluster.scenario.settings.timeoutMs;
  cluster.demand(cluster.poll(limitMs, hasRecovered), 'the match did not recover');
  for (const { match } of cluster.running) match?.send({ type: 'finish' });
  cluster.demand(
    cluster.poll(limitMs, () => cluster.running.length === 0),
    'the match did not end',
  );
}

function describe({ seat, match, peer, epoch, machine }) {
  const status = machine.isAlive
    ? (peer.ending?.error?.code ?? peer.ending?.reason ?? peer.status.kind)
    : 'crashed';
  return `seat ${seat}: epoch ${epoch?.number} of ${epoch?.members.map((each) => each.seat)}, turn ${match?.turn}, ${status}`;
}

/** Throws, naming the seed and its faults, if a promise of the mesh is broken. Returns counts of what happened. */
export function runMeshFaults(seed: number) {
  const cluster = new Cluster(seed);
  const judge = new Judge(cluster);
  cluster.onStart = (program) => judge.watch(program);
  try {
    startMatch(cluster);
    injectFaults(cluster);
    healAndFinish(cluster);
    return judge.conclude();
  } catch (cause) {
    const { settings, link, variant, isTaintHidden } = cluster.scenario;
    const lines = [
      JSON.stringify({ ...settings, ...link, ...variant, isTaintHidden }),
      ...cluster.story,
      ...cluster.programs.map(describe),
    ];
    throw new Error([`runMeshFaults(${seed}): ${(cause as Error).message}`, ...lines].join('\n  '), {
      cause,
    });
  }
}
