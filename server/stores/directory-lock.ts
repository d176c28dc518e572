// Keeps a second relay out of a data directory, in two ways. On one machine the relay listens on a name that
// the kernel gives to one process only, keeps while that process is frozen, and frees when it dies. A relay in
// another container or on another machine cannot see that name, so the holder also keeps touching a lock file.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { type Context, sleep } from '../context.ts';
import { unlessMissing } from './files.ts';

const TOUCH_MS = 500;
/** A lock file that is not touched for this long is a dead relay's. */
const STALE_MS = 2000;
/** After this long without a look at the lock file, as after a freeze, the holder looks before it writes. */
const TRUSTED_MS = STALE_MS / 2;
const POLL_MS = 100;

/** Linux's abstract sockets and Windows's named pipes. Other systems have no such names. */
const NAME_PREFIXES: Partial<Record<NodeJS.Platform, string>> = { linux: '\0', win32: '\\\\.\\pipe\\' };

const inUse = (): Error => new Error('another relay is using that directory');

async function takeKernelName(directory: string): Promise<Server | undefined> {
  const prefix = NAME_PREFIXES[process.platform];
  if (prefix === undefined) return undefined;
  const { dev, ino } = await fs.stat(directory, { bigint: true });
  const server = createServer((socket) => socket.destroy()).unref();
  server.listen({ path: `${prefix}lockstep-rts-${dev}-${ino}`, exclusive: true });
  await once(server, 'listening').catch((error) => {
    throw error.code === 'EADDRINUSE' ? inUse() : error;
  });
  return server;
}

/** The same text for all processes that see the same kernel names. */
async function namespaceId(): Promise<string> {
  return `${hostname()} ${await fs.readlink('/proc/self/ns/net').catch(() => '')}`;
}

export class DirectoryLock {
  /** Another relay took the directory while this one was frozen, or could not reach it. */
  isLost = false;
  onLost = (): void => {};
  private checkedAtMs = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly file: string,
    private readonly text: string,
    private readonly kernelName: Server | undefined,
    private readonly context: Context,
  ) {}

  /** Throws if another relay holds the directory. */
  static async take(directory: string, context: Context): Promise<DirectoryLock> {
    const namespace = `${await namespaceId()}\n`;
    const kernelName = await takeKernelName(directory);
    const lock = new DirectoryLock(join(directory, '.lock'), namespace + randomUUID(), kernelName, context);
    try {
      const earlier = await lock.read();
      const isKnownDead = kernelName !== undefined && earlier?.startsWith(namespace);
      if (earlier !== undefined && !isKnownDead) await lock.waitUntilStale();
      await fs.writeFile(lock.file, lock.text);
    } catch (error) {
      kernelName?.close();
      throw error;
    }
    // A disk that fails is reported by the rooms that write to it.
    lock.timer = setInterval(() => lock.touch().catch(() => {}), TOUCH_MS).unref();
    return lock;
  }

  /** Throws unless this relay still holds the directory. Call it before each change there. */
  async confirm(): Promise<void> {
    if (this.context.clock.now() - this.checkedAtMs > TRUSTED_MS) await this.touch();
    if (this.isLost) throw inUse();
  }

  async release(): Promise<void> {
    clearInterval(this.timer);
    this.isLost = true;
    try {
      if ((await this.read()) === this.text) await fs.rm(this.file);
    } finally {
      if (this.kernelName?.listening) await once(this.kernelName.close(), 'close');
    }
  }

  private read(): Promise<string | undefined> {
    return fs.readFile(this.file, 'utf8').catch(unlessMissing);
  }

  /** Watches for a change, and does not compare the file's time with its own, as two machines' clocks differ. */
  private async waitUntilStale(): Promise<void> {
    const touchedAt = async (): Promise<number | undefined> =>
      (await fs.stat(this.file).catch(unlessMissing))?.mtimeMs;
    const first = await touchedAt();
    for (let waitedMs = 0; waitedMs < STALE_MS; waitedMs += POLL_MS) {
      await sleep(this.context.clock, POLL_MS);
      const latest = await touchedAt();
      if (latest === undefined) return;
      if (latest !== first) throw inUse();
    }
  }

  private async touch(): Promise<void> {
    const startedAtMs = this.context.clock.now();
    const text = await this.read();
    if (this.isLost) return;
    // Someone who clears out old replays may remove the lock file with them.
    if (text === undefined) await fs.writeFile(this.file, this.text, { flag: 'wx' });
    else if (text === this.text) await fs.utimes(this.file, new Date(), new Date());
    else if (!this.text.startsWith(text)) {
      this.isLost = true;
      this.onLost();
    }
    this.checkedAtMs = startedAtMs;
  }
}
