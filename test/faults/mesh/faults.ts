import type { Cluster } from './cluster.ts';
import type { Program } from './program.ts';

/** The faults that take a program away from the others at once. */
const SUDDEN = ['one-way cut', 'mute', 'mute', 'isolate', 'partition', 'crash', 'restart', 'leave'];
/** A restart or a resume follows its fault within this time. */
export const FOLLOW_UP_MS = 1500;

/** Every fault, aimed at `one`. `rest` are the other running programs, in random order. */
function faultsFor(cluster: Cluster, one: Program, rest: Program[]) {
  const { random, network, programs, scenario } = cluster;
  const [other] = rest;
  const corrupt = () => {
    if (!one.hasState) return;
    one.state.taint = programs.reduce((count, { corruptions }) => count + corruptions.length, 1);
    one.corruptions.push(one.state.taint);
  };
  return {
    'one-way cut': () => cluster.cut([one], [other]),
    'pair cut': () => cluster.partition([one], [other]),
    mute: () => cluster.cut([one], rest),
    deaf: () => cluster.cut(rest, [one]),
    partition: () => {
      const size = random.int(0, rest.length - 1);
      cluster.partition([one, ...rest.slice(0, size)], rest.slice(size));
    },
    isolate: () => cluster.partition([one], rest),
    'broken link': () => {
      one.mesh?.peers.connectionTo(other.seat)?.hangUp();
      cluster.outages.push({ from: one, to: other, fromMs: cluster.nowMs, untilMs: cluster.nowMs });
    },
    freeze: () => cluster.freeze(one, random.int(200, 2.5 * scenario.settings.timeoutMs)),
    crash: () => one.machine.crash(random.chance(0.5)),
    restart: () => {
      one.machine.crash(random.chance(0.5));
      network.clock.after(random.int(0, FOLLOW_UP_MS), () =>
        cluster.start(one.seat, one.mesh ? 'return' : 'join'),
      );
    },
    leave: () => {
      one.hasLeft = true;
      one.peer.stop('left');
    },
    'relay crash': () => network.relay.machine.crash(random.chance(0.5)),
    pause: () => {
      one.match?.pause();
      other.machine.after(random.int(0, FOLLOW_UP_MS), () => other.match?.resume());
    },
    speed: () => one.match?.setSpeed(random.pick([0.5, 1.5])),
    corrupt,
    heal: () => cluster.heal(),
  };
}

function strike(cluster: Cluster, victim?: Program, names?: string[]) {
  const { random, running } = cluster;
  if (running.length < 2) return;
  const one = victim ?? random.pick(running);
  const rest = random.shuffle(running.filter((program) => program !== one));
  const faults = faultsFor(cluster, one, rest);
  const name = random.pick(names ?? [...Object.keys(faults), 'corrupt', 'corrupt']);
  cluster.story.push(
    `${Math.round(cluster.nowMs)} ms: ${name} ${one.seat} (${rest.map(({ seat }) => seat)})`,
  );
  faults[name]();
}

/**
 * Runs until a moment at which a fault is likely to do harm, mostly while the members are deciding about an
 * earlier one. Returns the program that is most worth striking then, if there is one.
 */
function runToWeakMoment(cluster: Cluster): Program | undefined {
  const { random, programs, scenario } = cluster;
  const newest = Math.max(...programs.map(({ epoch }) => epoch?.number ?? 0));
  const hasJustDecided = ({ epoch }) => epoch.number > newest;
  const isWeak = random.pick([
    () => true,
    ({ consensus }) => consensus.hasPromised,
    ({ consensus }) => consensus.accepted,
    hasJustDecided,
  ]);
  const find = () => programs.find((program) => program.mesh && isWeak(program) && program.isRunning);
  // Only a fault that silences somebody can take a whole timeout to have an effect.
  const isSilenced = cluster.outages.length > 0 || programs.some(({ machine }) => !machine.isAlive);
  cluster.run((isSilenced ? scenario.settings.timeoutMs : 1000) + 800, find);
  const victim = find();
  if (victim && hasJustDecided(victim)) return victim;
  if (victim?.consensus.requestedAtMs !== undefined && random.chance(0.5)) return victim;
  cluster.run(random.int(0, random.pick([10, 150, 400, 1500])));
  return undefined;
}

/** Each crash comes before the last one has timed out. Half of them hit the lowest seat, which leads decisions. */
function crashOneByOne(cluster: Cluster) {
  const { random, scenario } = cluster;
  const { timeoutMs } = scenario.settings;
  for (let count = 0; 2 * (count + 1) < scenario.players; count++) {
    if (count > 0) cluster.run(random.int(timeoutMs / 2, timeoutMs));
    strike(cluster, random.chance(0.5) ? cluster.running[0] : undefined, ['crash']);
  }
}

/** Strikes a started match with a few faults, and lets its late players join among them. */
export function injectFaults(cluster: Cluster) {
  const { random, scenario } = cluster;
  cluster.setLinks(scenario.link);
  cluster.run(random.int(0, 1000));
  if (scenario.isAttrition) return crashOneByOne(cluster);
  const late = [...scenario.vacant];
  let victim: Program | undefined;
  for (let count = random.int(1, 4); count > 0; count--) {
    if (late.length > 0 && random.chance(0.5)) {
      cluster.story.push(`${Math.round(cluster.nowMs)} ms: late join ${late.at(-1)}`);
      cluster.start(late.pop(), 'join');
      if (random.chance(0.5)) victim = runToWeakMoment(cluster);
    }
    strike(cluster, victim, victim && SUDDEN);
    victim = runToWeakMoment(cluster);
  }
  // Of two players, the lower seat is a quorum by itself, so its restart is the hard one.
  if (scenario.players === 2 && random.chance(0.5)) strike(cluster, cluster.running[0], ['restart']);
  // Now and then the cuts last until whoever is on the wrong side of them has given up.
  if (cluster.outages.length > 0 && random.chance(0.02))
    cluster.run(2 * scenario.settings.timeoutMs + 15_000);
}
