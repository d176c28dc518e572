import type { Context } from '../context.ts';
import type { RedisConnection } from './redis-lease.ts';
import { NOW } from './redis-scripts.ts';
import type { Owner } from './store.ts';

/** A sorted set of each relay that has run a room, as JSON, by when its entry ends. */
const RELAYS = 'lockstep:{relays}';
const RENEW_MS = 1000;
const RELAY_ENTRY_MS = 3000;

const ANNOUNCE = `${NOW}
redis.call('ZADD', KEYS[1], whole(now + ARGV[2]), ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', whole(now))
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`;
const LIST = `${NOW}
return redis.call('ZRANGEBYSCORE', KEYS[1], whole(now), '+inf')`;

/** Lets the relays on one Redis find each other. */
export class RedisRelays {
  private entry: string | undefined;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly redis: RedisConnection,
    private readonly context: Context,
  ) {}

  /** Shows this relay to the others from now on. */
  announce(self: Owner): void {
    if (this.entry) return;
    this.entry = JSON.stringify(self);
    void this.renew(this.entry);
  }

  close(): void {
    this.cancel?.();
  }

  async others(): Promise<Owner[]> {
    const entries = (await this.redis.send<Buffer[]>(['EVAL', LIST, '1', RELAYS])).map(String);
    return entries.filter((entry) => entry !== this.entry).map((entry) => JSON.parse(entry));
  }

  private async renew(entry: string): Promise<void> {
    // The connection logs its own faults.
    await this.redis.send(['EVAL', ANNOUNCE, '1', RELAYS, entry, String(RELAY_ENTRY_MS)]).catch(() => {});
    if (!this.redis.isClosed) this.cancel = this.context.clock.after(RENEW_MS, () => this.renew(entry));
  }
}
