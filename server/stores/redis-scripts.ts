// Each script is one atomic step on one room. KEYS[1] is its hash, KEYS[2] its stream, ARGV[1] the id of the
// caller's lease, which the hash holds as `claim`. Leases run on Redis's clock, so the relays' own clocks do
// not matter. The names of keys and fields are a stored format.

const OWNER_ONLY = `if redis.call('HGET', KEYS[1], 'claim') ~= ARGV[1] then return 0 end`;

const NOW = `local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** ARGV[2] is the lease and ARGV[3] the life of the keys, in milliseconds. */
const EXTEND = `redis.call('HSET', KEYS[1], 'until', string.format('%.0f', now + ARGV[2]))
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('PEXPIRE', KEYS[2], ARGV[3])`;

export const SCRIPTS = {
  /** Takes the lease for the relay whose URL and key are ARGV[4] and ARGV[5], or returns those of its holder. */
  acquire: `${NOW}
local room = redis.call('HMGET', KEYS[1], 'until', 'url', 'key', 'meta')
if room[1] and tonumber(room[1]) > now then return {0, room[2], room[3]} end
if not room[4] then redis.call('DEL', KEYS[2]) end
redis.call('HSET', KEYS[1], 'claim', ARGV[1], 'url', ARGV[4], 'key', ARGV[5])
${EXTEND}
return {1, room[4] or ''}`,

  /** A lease that has run out is still good if nobody took the room meanwhile. */
  renew: `${OWNER_ONLY}
${NOW}
${EXTEND}
return 1`,

  /** ARGV[2] is the log's length after this write. If the log is that long already, the write is a repeat. */
  write: `local room = redis.call('HMGET', KEYS[1], 'claim', 'length')
if room[1] ~= ARGV[1] then return 0 end
if room[2] ~= ARGV[2] then
  redis.call('XADD', KEYS[2], ARGV[2] .. '-0', 'b', ARGV[3])
  redis.call('HSET', KEYS[1], 'length', ARGV[2])
end
if ARGV[4] then
  redis.call('HSET', KEYS[1], 'meta', ARGV[4])
  redis.call('PEXPIRE', KEYS[2], redis.call('PTTL', KEYS[1]))
end
return 1`,

  release: `${OWNER_ONLY}
redis.call('HDEL', KEYS[1], 'claim', 'until', 'url', 'key')
return 1`,

  /** The log moves to KEYS[3], and keeps its expiry. */
  finish: `${OWNER_ONLY}
redis.call('DEL', KEYS[1])
if redis.call('EXISTS', KEYS[2]) == 0 then return 0 end
redis.call('RENAME', KEYS[2], KEYS[3])
return 1`,
};
