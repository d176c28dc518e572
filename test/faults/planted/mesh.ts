import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'of two players, the one that restarted is still needed for a quorum',
    file: 'engine/mesh/membership/consensus.ts',
    find: 'this.epoch.log.seats.length === 2;',
    replace: 'false;',
  },
  {
    name: 'a tie is repaired from the highest seat',
    file: 'engine/lockstep/checksum-vote.ts',
    find: 'weight(b.group) - weight(a.group));',
    replace: 'weight(b.group) - weight(a.group) || b.group[0] - a.group[0]);',
  },
  {
    name: 'a peer gives up on the next epoch after a fixed time, although a quorum is in reach',
    file: 'engine/mesh/membership/epoch-deadline.ts',
    find: 'this.blockedMs = isBlocked ? this.blockedMs + elapsedMs : 0;',
    replace: 'this.blockedMs += elapsedMs;',
    seeds: 1500,
  },
  {
    name: 'any half of the members is a quorum',
    file: 'engine/mesh/membership/next-members.ts',
    find: '(twice === voters.length && agrees(Math.min(...voters)))',
    replace: 'twice === voters.length',
  },
  {
    name: 'the half with the lowest seat is no quorum',
    file: 'engine/mesh/membership/next-members.ts',
    find: '(twice === voters.length && agrees(Math.min(...voters)))',
    replace: 'false',
    seeds: 1000,
  },
  {
    name: 'a proposer ignores an epoch that a member has already accepted',
    file: 'engine/mesh/membership/consensus.ts',
    find: 'adopted?.epoch ?? nextEpoch(',
    replace: 'nextEpoch(',
  },
  {
    name: 'a member goes on sealing turns after its promise',
    file: 'engine/mesh/membership/membership.ts',
    find: 'this.context.peers.isMember && !this.consensus.hasPromised',
    replace: 'this.context.peers.isMember',
  },
  {
    name: 'the next epoch takes the shortest log',
    file: 'engine/mesh/membership/next-members.ts',
    find: 'lastTurnOf(each) > lastTurnOf(best)',
    replace: 'lastTurnOf(each) < lastTurnOf(best)',
  },
  {
    name: 'a turn counts as stable before the other members have sealed it',
    file: 'engine/mesh/epoch-session.ts',
    find: 'stable = Math.min(stable, this.detector.reachedBy(player));',
    replace: '',
  },
  {
    name: 'a new link does not repeat the bundles that the old one lost',
    file: 'engine/mesh/epoch-session.ts',
    find: 'for (const bundle of this.turnLog.unacked.bundles) connection.send(bundle);',
    replace: '',
  },
  {
    name: 'a readmitted peer sends again commands that are already in the log',
    file: 'engine/mesh/log/unacked-inputs.ts',
    find: 'this.unacked.slice(Math.max(0, loggedCommands - this.firstNumber))',
    replace: 'this.unacked',
  },
  {
    name: 'a member that has left still counts towards the quorum',
    file: 'engine/mesh/membership/consensus.ts',
    find: 'const left = this.ports.leaveNotices();',
    replace: 'const left = [];',
  },
  {
    name: 'a peer believes its own checksum over those of the others',
    file: 'engine/mesh/checksum-exchange.ts',
    find: 'countVotes([...votes].sort(([a], [b]) => a - b));',
    replace: 'own === undefined ? countVotes([...votes]) : { checksum: own };',
  },
  {
    name: 'any difference of checksums is taken for a tie',
    file: 'engine/mesh/checksum-exchange.ts',
    find: 'this.ports.judge(turn, groups, believed === undefined)',
    replace: 'this.ports.judge(turn, groups, true)',
  },
  {
    name: 'a new epoch is not sent to the peers outside it',
    file: 'engine/mesh/mesh.ts',
    find: 'for (const connection of peers.connections) this.session.resync(connection);',
    replace: 'for (const connection of peers.others) this.session.resync(connection);',
  },
];
