// A room's lease and log in Redis. It does no I/O of its own: commands go through a `RedisConnection`.
import { createHash, randomUUID } from 'node:crypto';
import { messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { SCRIPTS } from './redis-scripts.ts';
import { type Lease, type LeaseResult, type Owner, roomKey } from './store.ts';

/** How long the rooms of a dead relay wait for a new one. */
export const LEASE_MS = 2000;
const RENEW_MS = 500;
const PAGE_ENTRIES = 2000;

export type Argument = string | Buffer;

export interface RedisConnection {
  /** Strings in the reply are Buffers. */
  send<Reply>(command: Argument[]): Promise<Reply>;
  /** The store has been closed, and no command will work again. */
  readonly isClosed: boolean;
}

const sha1 = (script: string): string => createHash('sha1').update(script).digest('hex');
const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const SCRIPT_HASHES = Object.fromEntries(Object.entries(SCRIPTS).map(([name, text]) => [name, sha1(text)]));

export class RedisLease implements Lease {
  private readonly id = randomUUID();
  private readonly keys: string[];
  private readonly times: string[];
  /** Set for as long as this relay believes that it holds the lease. */
  private cancelRenewal: (() => void) | undefined;

  constructor(
    private readonly redis: RedisConnection,
    room: string,
    private readonly context: Context,
    private readonly onLost: () => void,
  ) {
    const key = `lockstep:{${roomKey(room)}}`;
    this.keys = [key, `${key}:log`];
    this.times = [String(LEASE_MS), String(LEASE_MS + context.limits.storedRoomMs)];
  }

  async acquire({ url, key }: Owner): Promise<LeaseResult> {
    const args = [...this.times, url, key];
    const [won, first, second] = await this.run<[number, Buffer, Buffer]>('acquire', args);
    if (!won) return { owner: { url: String(first), key: String(second) } };
    this.scheduleRenewal();
    if (first.length === 0) return { lease: this };
    try {
      return { lease: this, record: { meta: first, log: await this.read() } };
    } catch (error) {
      this.stopRenewing();
      throw error;
    }
  }

  async write(offset: number, bytes: Uint8Array, meta: Uint8Array | undefined): Promise<void> {
    const args = [String(offset + bytes.length), asBuffer(bytes)];
    if (meta) args.push(asBuffer(meta));
    if (await this.run('write', args)) return;
    this.lose();
    throw new Error('another relay has taken the room');
  }

  async release(): Promise<void> {
    this.stopRenewing();
    await this.run('release', []);
  }

  async finish(): Promise<string | undefined> {
    this.stopRenewing();
    const replay = `${this.keys[0]}:replay:${this.id}`;
    return (await this.run('finish', [], [...this.keys, replay])) ? replay : undefined;
  }

  /** Reads the log in pages, so that one long log does not hold up Redis for every other room. */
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

  private scheduleRenewal(): void {
    this.cancelRenewal = this.context.clock.after(RENEW_MS, () => this.renew());
  }

  private async renew(): Promise<void> {
    // A failed command does not mean that the lease is lost. If it is, the next write or renewal finds out.
    const isOurs = await this.run('renew', this.times).catch(() => true);
    if (!isOurs) this.lose();
    else if (this.cancelRenewal && !this.redis.isClosed) this.scheduleRenewal();
  }

  private lose(): void {
    if (!this.cancelRenewal) return;
    this.stopRenewing();
    this.onLost();
  }

  private stopRenewing(): void {
    this.cancelRenewal?.();
    this.cancelRenewal = undefined;
  }

  /** Redis forgets scripts when it restarts, and is then sent the text. */
  private run<Reply>(script: keyof typeof SCRIPTS, args: Argument[], keys = this.keys): Promise<Reply> {
    const rest = [String(keys.length), ...keys, this.id, ...args];
    return this.redis.send<Reply>(['EVALSHA', SCRIPT_HASHES[script], ...rest]).catch((error) => {
      if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
      return this.redis.send<Reply>(['EVAL', SCRIPTS[script], ...rest]);
    });
  }
}
