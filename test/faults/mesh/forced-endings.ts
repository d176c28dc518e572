// Decides, at the moment when a program gives up, whether what was done to this match left it no choice.
// The quorum rule is written out again here, so that a mistake in the engine's does not excuse itself.
import type { Cluster } from './cluster.ts';
import type { Program } from './program.ts';

/** The time that a mesh is given to make use of a link that has come back, or of a leave notice. */
const GRACE_MS = 8000;

function wereConnected(cluster: Cluster, one: Program, other: Program) {
  return !cluster.outages.some(
    ({ from, to, untilMs }) =>
      untilMs > cluster.nowMs - GRACE_MS &&
      ((from === one && to === other) || (from === other && to === one)),
  );
}

function membersOf(cluster: Cluster, epoch): Program[] {
  // A founder that crashed before it heard of the start has no incarnation to be known by.
  return (epoch?.members ?? []).map(
    (member) =>
      cluster.programs.find((each) => each.is(member)) ??
      cluster.programs.find(({ seat }) => seat === member.seat),
  );
}

/** Whether some quorum that includes a state, and `program` if it is a member, could all talk to each other. */
function hadQuorum(cluster: Cluster, program: Program, members: Program[]) {
  // A leaver whose notice never arrived cannot be told from a program that crashed.
  const isKnownToHaveLeft = (member: Program) =>
    member.stoppedAtMs < cluster.nowMs - GRACE_MS &&
    program.mesh.peers.leaveNotices.some((notice) => member.is(notice));
  // With two seats, a program that is replaced takes all that it alone knew with it.
  const isKnownToBeReplaced = (member: Program) =>
    cluster.scenario.players === 2 &&
    cluster.network.relay.machine.isAlive &&
    cluster.running.some(
      (each) =>
        each.seat === member.seat &&
        each.id > member.id &&
        each.startedAtMs < cluster.nowMs - GRACE_MS &&
        (each === program || wereConnected(cluster, each, program)),
    );
  const voters = members.filter((member) => !isKnownToHaveLeft(member) && !isKnownToBeReplaced(member));
  const alive = voters.filter((voter) => voter === program || voter.isRunning);
  for (let bits = 1; bits < 2 ** alive.length; bits++) {
    const group = alive.filter((_, index) => bits & (1 << index));
    const isQuorum =
      2 * group.length > voters.length || (2 * group.length === voters.length && group[0] === voters[0]);
    if (
      isQuorum &&
      (group.includes(program) || !members.includes(program)) &&
      group.some(({ hasState }) => hasState) &&
      group.every((one) => group.every((other) => one === other || wereConnected(cluster, one, other)))
    )
      return true;
  }
  return false;
}

/** A joiner is admitted only if it can reach every member, and only the relay can introduce it to one. */
function couldReachAll(cluster: Cluster, program: Program, members: Program[]) {
  const isIntroduced = ({ mesh }) =>
    cluster.network.relay.machine.isAlive ||
    (mesh && program.is(mesh.peers.connectionTo(program.seat) ?? {}));
  return members.every(
    (member) => !member.isRunning || (wereConnected(cluster, program, member) && isIntroduced(member)),
  );
}

/** Whether this ending, with this error code, was forced on the program. Desyncs are judged elsewhere. */
export function isForced(cluster: Cluster, program: Program, code: string): boolean {
  const [newest] = [program, ...cluster.running]
    .flatMap((each) => each.epoch ?? [])
    .sort((a, b) => b.number - a.number);
  const members = membersOf(cluster, newest);
  const others = members.filter((member) => member.isRunning);
  if (!program.mesh) {
    // The relay is reached over a stream, whose handshake may be lost several times in a row.
    if (['unreachable', 'disconnected'].includes(code))
      return !cluster.network.relay.machine.isAlive || cluster.scenario.link.loss > 0;
    return (
      ['no-room', 'ended'].includes(code) && (others.length === 0 || !cluster.network.relay.machine.isAlive)
    );
  }
  if (code === 'ended') return others.length === 0;
  // Without snapshots a state is rebuilt by running the log, which never leads to a corrupted one.
  const isRebuilt = cluster.scenario.variant.hashing === 'digest without snapshots';
  if (code === 'no-donor') return !others.some((each) => each.hasState && !(isRebuilt && each.state.taint));
  if (code !== 'no-quorum') return false;
  // The newest epoch may have been decided a moment ago, too late for this program to hear of it.
  if (![members, membersOf(cluster, program.epoch)].every((each) => hadQuorum(cluster, program, each)))
    return true;
  // A joiner may be in an epoch that it was never told of.
  const isAdmitted = members.includes(program) && membersOf(cluster, program.epoch).includes(program);
  const rest = members.filter((member) => member !== program);
  return !isAdmitted && !couldReachAll(cluster, program, rest);
}
