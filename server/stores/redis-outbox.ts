// The reports of all rooms are in two keys, which are a stored format. A hash has each final report as JSON under
// its id, and each draft under its id and ":draft". A sorted set has each id, by when to look at it next.
import type { MatchReport } from '../../engine/room/reports/match-report.ts';
import type { RelayLogger } from '../context.ts';
import { HOLD_MS, isDraft, type Outbox, parseReport } from './outbox.ts';
import { matchIdOf, OUTBOX_KEYS, replayKeyOf, roomKeysOf } from './redis-keys.ts';
import type { Argument, RedisConnection } from './redis-lease.ts';
import { NOW, STORE_REPORT } from './redis-scripts.ts';

export const OUTBOX_SCRIPTS = {
  /** ARGV is the hold's length, how many to take, and the ids held. Returns an id and a report for each taken. */
  take: `${NOW}
local heldUntil, taken = whole(now + ARGV[1]), {}
for index = 3, #ARGV do redis.call('ZADD', KEYS[2], 'XX', heldUntil, ARGV[index]) end
for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', whole(now), 'LIMIT', '0', ARGV[2])) do
  local reports = redis.call('HMGET', KEYS[1], id, id .. ':draft')
  redis.call('ZADD', KEYS[2], heldUntil, id)
  taken[#taken + 1] = {id, reports[1] or reports[2] or ''}
end
return taken`,

  /** On a room's hash: which match it has, whether that is stored, whether a relay runs it, and its life. */
  look: `${NOW}
local room = redis.call('HMGET', KEYS[1], 'match', 'meta', 'until')
local isLeased = room[3] and tonumber(room[3]) > now
return {room[1] or '', room[2] and 1 or 0, isLeased and 1 or 0, redis.call('PTTL', KEYS[1])}`,

  /** Copies the log KEYS[2] to KEYS[3], if it is still that of the match ARGV[1]. */
  copy: `if (redis.call('HGET', KEYS[1], 'match') or '') ~= ARGV[1] then return 0 end
return redis.call('COPY', KEYS[2], KEYS[3], 'REPLACE')`,

  /** Puts off the draft ARGV[1] by ARGV[2] ms, unless its match has ended meanwhile. */
  postpone: `${NOW}
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return 0 end
return redis.call('ZADD', KEYS[2], 'XX', whole(now + ARGV[2]), ARGV[1])`,

  rewrite: `local reports, due, id, field, json, dueInMs = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
${STORE_REPORT}`,

  remove: `redis.call('HDEL', KEYS[1], ARGV[1], ARGV[1] .. ':draft')
return redis.call('ZREM', KEYS[2], ARGV[1])`,
};

/** The arguments that `STORE_REPORT` needs. */
export function reportArguments(report: MatchReport, draftDueInMs: number): string[] {
  const { id } = report;
  const [field, dueInMs] = isDraft(report) ? [`${id}:draft`, draftDueInMs] : [id, HOLD_MS];
  return [id, field, JSON.stringify(report), String(dueInMs)];
}

export class RedisOutbox implements Outbox {
  constructor(
    private readonly redis: RedisConnection,
    private readonly log: RelayLogger,
  ) {}

  async take(held: readonly string[], count: number): Promise<MatchReport[]> {
    const taken = await this.run<Buffer[][]>('take', [String(HOLD_MS), String(count), ...held]);
    const reports = await Promise.all(taken.map(([id, json]) => this.ifDue(String(id), String(json))));
    return reports.filter((report) => report !== undefined);
  }

  async rewrite(report: MatchReport): Promise<void> {
    await this.run('rewrite', reportArguments(report, HOLD_MS));
  }

  async remove(id: string): Promise<void> {
    await this.run('remove', [id]);
  }

  private async ifDue(id: string, json: string): Promise<MatchReport | undefined> {
    const report = parseReport(id, json);
    if (!report) {
      this.log.error({ id, json }, 'a stored report is damaged');
      return this.remove(id).then(() => undefined);
    }
    const keys = roomKeysOf(report.room);
    const [match, isStored, isLeased, lifeMs] = await this.run<[Buffer, ...number[]]>('look', [], [keys[0]]);
    if (matchIdOf(report.room, match) !== id || !(isStored || isLeased)) {
      // The match may have ended, with a final report, since its draft was taken.
      const hasEnded =
        isDraft(report) && (await this.redis.send<number>(['HEXISTS', OUTBOX_KEYS[0], `${id}:draft`])) === 0;
      return hasEnded ? undefined : report;
    }
    if (isDraft(report)) await this.run('postpone', [id, String(lifeMs)]);
    if (isDraft(report) || isLeased) return undefined;
    // Its relay stopped before it had moved the log. The room stays, for players who lack its last turns.
    await this.run('copy', [match], [...keys, replayKeyOf(report.room, id)]);
    return report;
  }

  private run<Reply>(
    script: keyof typeof OUTBOX_SCRIPTS,
    args: Argument[],
    keys = OUTBOX_KEYS,
  ): Promise<Reply> {
    return this.redis.send<Reply>(['EVAL', OUTBOX_SCRIPTS[script], String(keys.length), ...keys, ...args]);
  }
}
