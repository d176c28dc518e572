import { createHash, randomUUID } from 'node:crypto';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { SCRIPTS } from './redis-scripts.ts';
import { type Claim, type Claimed, type Owner, type Store, sha256 } from './store.ts';

/** How long the rooms of a dead relay wait for a new one. */
export const LEASE_MS = 2000;
const RENEW_MS = 500;
const RECONNECT_MS = 250;
const CONNECT_MS = 5000;
const PAGE_ENTRIES = 2000;

type Argument = string | Buffer;
type Send = <Reply>(command: Argument[]) => Promise<Reply>;

const sha1 = (script: string): string => createHash('sha1').update(script).digest('hex');
const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

interface Connection {
  readonly send: Send;
  run<Reply>(script: keyof typeof SCRIPTS, keys: string[], args: Argument[]): Promise<Reply>;
}

class RedisClaim implements Claim {
  private readonly id = randomUUID();
  private readonly keys: string[];
  private readonly times: string[];
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly redis: Connection,
    room: string,
    expiryMs: number,
    private readonly onLost: () => void,
  ) {
    const key = `lockstep:{${sha256(room)}}`;
    this.keys = [key, `${key}:log`];
    this.times = [String(LEASE_MS), String(LEASE_MS + expiryMs)];
  }

  async take({ url, key }: Owner): Promise<Claimed> {
    const args = [this.id, ...this.times, url, key];
    const [won, first, second] = await this.redis.run<[number, Buffer, Buffer]>('claim', this.keys, args);
    if (!won) return { owner: { url: String(first), key: String(second) } };
    this.renewal = setTimeout(() => this.renew(), RENEW_MS).unref();
    if (first.length === 0) return { claim: this };
    try {
      return { claim: this, kept: { meta: first, log: await this.read() } };
    } catch (error) {
      this.stopRenewing();
      throw error;
    }
  }

  async write(offset: number, bytes: Uint8Array, meta: Uint8Array | undefined): Promise<void> {
    const args = [this.id, String(offset + bytes.length), asBuffer(bytes)];
    if (meta) args.push(asBuffer(meta));
    if (await this.redis.run('write', this.keys, args)) return;
    this.lose();
    throw new Error('another relay has taken the room');
  }

  async release(): Promise<void> {
    this.stopRenewing();
    await this.redis.run('release', this.keys, [this.id]);
  }

  async finish(): Promise<string | undefined> {
    this.stopRenewing();
    const replay = `${this.keys[0]}:replay:${this.id}`;
    return (await this.redis.run('finish', [...this.keys, replay], [this.id])) ? replay : undefined;
  }

  /** In pages, so that one long log does not hold up Redis for every other room. */
  private async read(): Promise<Uint8Array> {
    const pages: Buffer[] = [];
    for (let from = '-'; ; ) {
      const command = ['XRANGE', this.keys[1], from, '+', 'COUNT', String(PAGE_ENTRIES)];
      const entries = await this.redis.send<[Buffer, Buffer[]][]>(command);
      pages.push(Buffer.concat(entries.map(([, fields]) => fields[1])));
      if (entries.length < PAGE_ENTRIES) return Buffer.concat(pages);
      from = `(${entries[PAGE_ENTRIES - 1][0]}`;
    }
  }

  private async renew(): Promise<void> {
    // An error says nothing of who owns the room, and the next write or renewal will.
    const isOurs = await this.redis.run('renew', this.keys, [this.id, ...this.times]).catch(() => true);
    if (isOurs) this.renewal?.refresh();
    else this.lose();
  }

  private lose(): void {
    if (!this.renewal) return;
    this.stopRenewing();
    this.onLost();
  }

  private stopRenewing(): void {
    clearTimeout(this.renewal);
    this.renewal = undefined;
  }
}

/** `self` is how other relays reach this one. */
export async function redisStore(url: string, self: () => Owner, { limits, log }: Context): Promise<Store> {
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
    progressAtMs = performance.now();
  };
  const send: Send = <Reply>(command: Argument[]) => {
    if (waiting++ === 0) progressAtMs = performance.now();
    const reply = client.sendCommand<Reply>(command, options);
    reply.then(answered, answered);
    return reply;
  };
  const secretHashes = new Map(Object.entries(SCRIPTS).map(([name, script]) => [name, sha1(script)]));
  const redis: Connection = {
    send,
    run<Reply>(script: keyof typeof SCRIPTS, keys: string[], args: Argument[]) {
      const rest = [String(keys.length), ...keys, ...args];
      return send<Reply>(['EVALSHA', secretHashes.get(script) as string, ...rest]).catch((error) => {
        if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
        return send<Reply>(['EVAL', SCRIPTS[script], ...rest]);
      });
    },
  };
  return {
    get isUp() {
      return client.isReady && (waiting === 0 || performance.now() - progressAtMs < LEASE_MS);
    },
    claim: (room, onLost) => new RedisClaim(redis, room, limits.storedRoomMs, onLost).take(self()),
    close: async () => client.destroy(),
  };
}
