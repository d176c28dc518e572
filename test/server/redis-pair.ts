import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient, RESP_TYPES } from 'redis';
import { startProxy } from '../support/proxy.ts';
import { startRedis } from './redis-server.ts';

/** What can become of the old primary. Only a killed one closes its connections. */
export const FAILOVERS = ['demoted', 'frozen', 'killed'] as const;

async function startServer() {
  // Replication writes a snapshot, even where nothing else is saved.
  const dir = mkdtempSync(join(tmpdir(), 'lockstep-redis-'));
  const server = await startRedis({ dir, 'repl-diskless-sync-delay': 0, 'repl-diskless-sync': 'no' });
  const client = await createClient({ url: server.url })
    .on('error', () => {})
    .connect();
  const stop = () => {
    client.destroy();
    server.stop();
    rmSync(dir, { recursive: true, force: true });
  };
  return { ...server, client, stop };
}

/** A primary and its replica, behind one address that leads new connections to the primary, as a DNS name does. */
export async function startRedisPair() {
  const [primary, replica] = await Promise.all([startServer(), startServer()]);
  const address = await startProxy(primary.port);
  await replica.client.replicaOf('127.0.0.1', primary.port);
  while (!(await replica.client.info('replication')).includes('master_link_status:up')) await sleep(20);
  const promote = () => replica.client.sendCommand(['REPLICAOF', 'NO', 'ONE']);
  const binary = replica.client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
  return {
    url: `redis://127.0.0.1:${address.port}`,
    primary,
    replica,
    /** What the primary accepts from now on is lost in the failover. */
    stopReplicating: promote,
    async failOver(kind: (typeof FAILOVERS)[number]) {
      if (kind === 'demoted') {
        await promote();
        await primary.client.replicaOf('127.0.0.1', replica.port);
      } else {
        primary.child.kill(kind === 'frozen' ? 'SIGSTOP' : 'SIGKILL');
        await promote();
      }
      address.redirect(replica.port);
    },
    /** A stream of the new primary, as one file. */
    read: async (key) => Buffer.concat((await binary.xRange(key, '-', '+')).map(({ message }) => message.b)),
    stop() {
      address.close();
      primary.stop();
      replica.stop();
    },
  };
}
