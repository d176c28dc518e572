import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'a write is not fenced by the lease',
    file: 'server/stores/redis-scripts.ts',
    find: 'if room[1] ~= ARGV[1] then return 0 end',
    replace: '',
  },
  {
    name: 'a write that is tried again is not recognised',
    file: 'server/stores/redis-scripts.ts',
    find: 'if tonumber(room[2]) >= tonumber(ARGV[2]) then return 1 end',
    replace: 'if tonumber(room[2]) >= tonumber(ARGV[2]) then return 0 end',
  },
  {
    name: 'a relay takes a lease that has not run out',
    file: 'server/stores/redis-scripts.ts',
    find: 'tonumber(room[1]) > now',
    replace: 'tonumber(room[1]) > now + ARGV[2] / 2',
  },
  {
    name: 'a relay that has lost its lease releases that of the next owner',
    file: 'server/stores/redis-scripts.ts',
    find: `release: \`\${OWNER_ONLY}`,
    replace: 'release: `',
  },
  {
    name: 'a lease is renewed only once',
    file: 'server/stores/redis-lease.ts',
    find: 'if (this.cancelRenewal && !this.redis.isClosed) this.scheduleRenewal();',
    replace: '',
  },
  {
    name: 'turns are published before the store has them',
    file: 'server/rooms/committer.ts',
    find: 'this.pendingWrite = this.write(records, commit.meta, more);',
    replace:
      'this.pendingWrite = this.write(records, commit.meta, more);\nthis.context.clock.after(0, this.onCommitted);',
  },
  {
    name: 'a failed write counts as done',
    file: 'server/rooms/committer.ts',
    find: 'await sleep(context.clock, RETRY_MS);',
    replace: 'break;',
  },
  {
    name: 'a relay that shuts down ends its rooms in the store',
    file: 'server/rooms/rooms.ts',
    find: 'code !== HANDED_OVER && code !== LEASE_LOST',
    replace: 'code !== LEASE_LOST',
  },
  {
    name: 'a relay that has lost its lease keeps its clients',
    file: 'server/rooms/rooms.ts',
    find: 'hosted?.close(LEASE_LOST);',
    replace: '',
  },
  {
    name: 'a restored room forgets how many commands each seat has had',
    file: 'engine/lockstep/scheduler.ts',
    find: 'seat.loggedCommands++;',
    replace: ';',
  },
  {
    name: "a late joiner's seat is not stored",
    file: 'engine/room/session/publisher.ts',
    find: 'if (member.isPlayer) this.metaChanged();',
    replace: '',
  },
  {
    name: 'a restored room turns away a program whose welcome was never stored',
    file: 'engine/room/admission.ts',
    find: ' && !mayBeUnstored',
    replace: '',
  },
  {
    name: 'a write leaves a hole where Redis has lost earlier ones',
    file: 'server/stores/redis-scripts.ts',
    find: 'if room[2] + 1 < tonumber(ARGV[2]) or (length ~= ARGV[3] and length ~= ARGV[4]) then return 0 end',
    replace: '',
  },
  {
    name: 'a repair writes bytes that Redis still has',
    file: 'server/stores/redis-scripts.ts',
    find: 'string.sub(recent, -missing)',
    replace: 'recent',
  },
  {
    name: 'a repair takes the room back from a later holder',
    file: 'server/stores/redis-scripts.ts',
    find: 'tonumber(room[2] or 0) >= tonumber(since)',
    replace: 'false',
  },
  {
    name: 'a relay stays with a primary that has fallen silent',
    file: 'server/stores/redis-connection.ts',
    find: 'const SILENCE_MS = 1000;',
    replace: 'const SILENCE_MS = 1e9;',
  },
  {
    name: 'a relay stays with a primary that has become a replica',
    file: 'server/stores/redis-connection.ts',
    find: 'if (command === PROBE || isReadOnly(error)) this.drop(current.socket, error);',
    replace: '',
  },
  {
    name: 'a relay takes a room over before its holder could repair it',
    file: 'server/stores/redis-lease.ts',
    find: "this.redis.hasJustReconnected ? 'look' : 'take'",
    replace: "'take'",
  },
];
