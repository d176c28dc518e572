import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { type DialRedis, PrimaryConnection } from './redis-connection.ts';
import { RedisLease } from './redis-lease.ts';
import { RedisOutbox } from './redis-outbox.ts';
import { RedisRelays } from './redis-relays.ts';
import { RedisRoomList } from './redis-room-list.ts';
import type { Owner, Store } from './store.ts';

/** `self` is how other relays reach this one. */
export async function redisStore(url: string, self: () => Owner, context: Context): Promise<Store> {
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
  const options = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer }, timeout: undefined };
  const dial: DialRedis = (onClose) => {
    // Destroying a client does not end a socket that is still connecting. The signal does.
    const connecting = new AbortController();
    const socket = { reconnectStrategy: false, signal: connecting.signal } as const;
    const client = createClient({ url, disableOfflineQueue: true, socket });
    client.on('error', (error) => client.isReady || onClose(error));
    return {
      opened: client.connect(),
      send: (command) => client.sendCommand(command, options),
      destroy() {
        if (client.isOpen) client.destroy();
        connecting.abort();
      },
    };
  };
  const redis = new PrimaryConnection(dial, context);
  await redis.open().catch((error) => {
    const cause = messageOf(error) || error.code;
    throw new LockstepError('store-failed', `cannot reach Redis at ${new URL(url).host}: ${cause}`);
  });
  const relays = new RedisRelays(redis, context);
  return {
    get isUp() {
      return redis.isUp;
    },
    acquire(room, onLost) {
      relays.announce(self());
      return new RedisLease(redis, room, context, onLost).acquire(self());
    },
    otherRelays: () => relays.others(),
    openOutbox: async () => new RedisOutbox(redis, context.log),
    shareRoomList: (own) => new RedisRoomList(redis, own, context.clock),
    async close() {
      relays.close();
      redis.close();
    },
  };
}
