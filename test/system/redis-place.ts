import { createClient, RESP_TYPES } from 'redis';
import { onTestFinished } from 'vitest';
import { redisStore } from '../../server/stores/redis-store.ts';
import { startRedis } from '../server/redis-server.ts';

/** An empty Redis for one test, as the suites of the stores take it. */
export async function prepareRedis() {
  const server = await startRedis();
  const client = await createClient({ url: server.url }).connect();
  onTestFinished(() => {
    client.destroy();
    server.stop();
  });
  const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
  return {
    server,
    client,
    options: { redis: server.url },
    open: (context, name = 'one') =>
      redisStore(server.url, () => ({ url: `ws://${name}`, key: name }), context),
    read: async (key) => Buffer.concat((await binary.xRange(key, '-', '+')).map(({ message }) => message.b)),
    countReports: async () =>
      (await client.hLen('lockstep:{reports}')) + (await client.zCard('lockstep:{reports}:due')),
    countRooms: async () => (await client.keys('*:log')).length,
  };
}
