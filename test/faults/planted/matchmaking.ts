import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'a room starts without a player who has left',
    file: 'engine/room/attendance.ts',
    find: 'this.hasLostPlayer ||= this.expected.includes(id);',
    replace: '',
  },
  {
    name: "a quick match's room waits for ever for its players",
    file: 'engine/matchmaking/service/matchmaking-service.ts',
    find: 'isQuickMatch: isQuickMatchRoom(room)',
    replace: 'isQuickMatch: false',
  },
  {
    name: 'a room is called off after its first turn',
    file: 'engine/room/room.ts',
    find: '!this.turn && this.attendance',
    replace: 'this.attendance',
  },
  {
    name: 'a player is given its match before the first turn is sealed',
    file: 'match/quick-match.ts',
    find: 'turn > 0 || source.peek(1) !== undefined',
    replace: 'true',
  },
  {
    name: "a no-show ends the others' search",
    file: 'match/quick-match.ts',
    find: "if (code === 'no-show' || (",
    replace: 'if ((',
  },
  {
    name: 'a player whose room was lost gives up',
    file: 'match/quick-match.ts',
    find: 'const MAX_TROUBLES = 5;',
    replace: 'const MAX_TROUBLES = 1;',
  },
  {
    name: 'a player who cancels stays in its queue or room',
    file: 'match/quick-match.ts',
    find: 'this.leave?.();',
    replace: '',
  },
  {
    name: "a queue's name is ignored",
    file: 'engine/matchmaking/service/matchmaker.ts',
    find: 'players, setup, name,',
    replace: 'players, setup,',
  },
  {
    name: 'a matchmaker that has lost its lease keeps its clients',
    file: 'server/matchmaking/queues.ts',
    find: "if (this.stop()) log.warn({}, 'another relay has taken the queues');",
    replace: '',
    seeds: 300,
  },
  {
    name: "a match starts with fewer than a player's minPlayers",
    file: 'engine/matchmaking/service/ticket-queue.ts',
    find: 'short && short.minPlayers <= tickets.length',
    replace: 'short',
  },
  {
    name: 'a match starts with vacant seats at once',
    file: 'engine/matchmaking/service/ticket-queue.ts',
    find: 'nowMs - sinceMs >= short.afterMs',
    replace: 'true',
  },
  {
    name: 'a player who has gone is still counted as waiting',
    file: 'engine/matchmaking/service/matchmaker.ts',
    find: 'waiter.grant.done?.();',
    replace: '',
  },
  {
    name: 'a closed room stays listed',
    file: 'engine/room/room.ts',
    find: 'this.listing.withdraw();',
    replace: '',
  },
  {
    name: 'a feed goes on after Redis has lost its end',
    file: 'server/stores/redis-room-list.ts',
    find: "if redis.call('STRLEN', KEYS[2]) ~= tonumber(ARGV[1]) then return 0 end",
    replace: '',
  },
  {
    name: "a dead relay's rooms stay listed",
    file: 'server/stores/redis-room-list.ts',
    find: "redis.call('PEXPIRE', KEYS[2], ARGV[3])",
    replace: '',
  },
  {
    name: 'a feed is not renewed',
    file: 'server/stores/redis-room-list.ts',
    find: 'const RENEW_MS = 1000;',
    replace: 'const RENEW_MS = 1e9;',
  },
];
