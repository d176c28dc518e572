// Keeps a second relay out of a data directory, in two ways. On one machine the relay listens on a name that
// the kernel gives to one process only, keeps while that process is frozen, and frees when it dies. A relay in
// another container or on another machine cannot see that name, so the holder also keeps touching a lock file.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs/promises';
import { createServer } from 'node:net';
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

type ReleaseName = () => Promise<void>;

const inUse = (): Error => new Error('another relay is using that directory');
const inUseOn =
  (code: string) =>
  (error: NodeJS.ErrnoException): never => {
    throw error.code === code ? inUse() : error;
  };

/** Returns the function that gives the name up, or nothing on a system without such names. */
async function takeKernelName(directory: string): Promise<ReleaseName | undefined> {
  const prefix = NAME_PREFIXES[process.platform];
  if (prefix === undefined) return undefined;
  // The name holds the directory's inode number, so that every path to the directory gives the same name. It
  // stays open because, once it was removed, the system could give that number to the next new directory.
  const opened = await fs.opendir(directory);
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    const { dev, ino } = await fs.stat(directory, { bigint: true });
    server.listen({ path: `${prefix}lockstep-rts-${dev}-${ino}`, exclusive: true });
    await once(server, 'listening');
  } catch (error) {
    await opened.close();
    return inUseOn('EADDRINUSE')(error as NodeJS.ErrnoException);
  }
  return async () => {
    if (server.listening) await Promise.all([once(server.close(), 'close'), opened.close()]);
  };
}

/** The same text for all processes that see the same kernel names. Cloned machines differ only in the boot id. */
async function namespaceId(): Promise<string> {
  const linuxIds = [fs.readFile('/proc/sys/kernel/random/boot_id', 'utf8'), fs.readlink('/proc/self/ns/net')];
  const ids = await Promise.all(linuxIds.map((id) => id.catch(() => '')));
  return [hostname(), ...ids].map((id) => id.trim()).join(' ');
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
    private readonly releaseName: ReleaseName | undefined,
    private readonly context: Context,
  ) {}

  /** Throws if another relay holds the directory. */
  static async take(directory: string, context: Context): Promise<DirectoryLock> {
    const namespace = `${await namespaceId()}\n`;
    const releaseName = await takeKernelName(directory);
    const lock = new DirectoryLock(join(directory, '.lock'), namespace + randomUUID(), releaseName, context);
    try {
      const earlier = await lock.read();
      // Had that relay been alive, it would still hold the kernel name.
      const isKnownDead = releaseName !== undefined && earlier?.startsWith(namespace);
      if (earlier === undefined) await lock.create().catch(inUseOn('EEXIST'));
      else if (isKnownDead) await fs.writeFile(lock.file, lock.text);
      else await lock.takeWhenStale();
    } catch (error) {
      await releaseName?.();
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
      await this.releaseName?.();
    }
  }

  private read(): Promise<string | undefined> {
    return fs.readFile(this.file, 'utf8').catch(unlessMissing);
  }

  /** Fails if there is a lock file. */
  private create(): Promise<void> {
    return fs.writeFile(this.file, this.text, { flag: 'wx' });
  }

  private async takeWhenStale(): Promise<void> {
    await this.waitUntilStale();
    await fs.writeFile(this.file, this.text);
    // Two relays that were started together find it stale together. The one that wrote last keeps it.
    await sleep(this.context.clock, POLL_MS);
    await this.confirm();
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
    if (text === undefined) await this.create();
    else if (text === this.text) await fs.utimes(this.file, new Date(), new Date());
    // An empty file names no holder: someone is in the middle of writing it, or the disk is full.
    else if (text !== '') {
      this.isLost = true;
      this.onLost();
    }
    this.checkedAtMs = startedAtMs;
  }
}
