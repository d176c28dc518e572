import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { type Argument, LEASE_MS, RedisLease } from './redis-lease.ts';
import type { Owner, Store } from './store.ts';

const RECONNECT_MS = 250;
const CONNECT_MS = 5000;

/** `self` is how other relays reach this one. */
export async function redisStore(url: string, self: () => Owner, context: Context): Promise<Store> {
  const { clock, log } = context;
  // The URL may hold a password, so no message repeats it.
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new LockstepError(
      'bad-argument',
      'a Redis address looks like redis://host:6379 or rediss://host:6379',
    );
  const { createClient, RESP_TYPES } = await import('redis').catch((cause) => {
    throw new LockstepError('no-redis', 'a Redis store needs the package "redis": npm install redis', {
      cause,
    });
  });
  let state: 'starting' | 'up' | 'down' = 'starting';
  const options = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer }, timeout: undefined };
  const connect = async () => {
    const client = createClient({
      url,
      disableOfflineQueue: true,
      socket: { connectTimeout: CONNECT_MS, reconnectStrategy: () => state !== 'starting' && RECONNECT_MS },
    });
    client.on('error', (error) => {
      if (state !== 'up' || client.isReady) return;
      state = 'down';
      log.error({ cause: messageOf(error) }, 'lost Redis');
    });
    client.on('ready', () => {
      if (state === 'down') log.info({}, 'Redis is back');
      state = 'up';
    });
    return client.connect();
  };
  const client = await connect().catch((error) => {
    const cause = messageOf(error) || error.code;
    throw new LockstepError('store-failed', `cannot reach Redis at ${new URL(url).host}: ${cause}`);
  });
  // Replies come in order, so a Redis that hangs shows as commands waiting with none answered.
  let waiting = 0;
  let progressAtMs = 0;
  const answered = (): void => {
    waiting--;
    progressAtMs = clock.now();
  };
  const send = <Reply>(command: Argument[]): Promise<Reply> => {
    if (waiting++ === 0) progressAtMs = clock.now();
    const reply = client.sendCommand<Reply>(command, options);
    reply.then(answered, answered);
    return reply;
  };
  const redis = { send, isClosed: false };
  return {
    get isUp() {
      return client.isReady && (waiting === 0 || clock.now() - progressAtMs < LEASE_MS);
    },
    acquire: (room, onLost) => new RedisLease(redis, room, context, onLost).acquire(self()),
    async close() {
      redis.isClosed = true;
      client.destroy();
    },
  };
}
