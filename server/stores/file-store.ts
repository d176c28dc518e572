import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bytes, pack, record, text, tryUnpack } from '../../engine/protocol/shape.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { type Claim, type Claimed, type Store, sha256 } from './store.ts';

const SWEEPS_PER_EXPIRY = 4;
const REPLAY_NAME = /^[\w-]+\.lsr$/;

/** What `live/` holds for each unfinished room. It is format. */
const ticketShape = record({ replay: text(200), meta: bytes(1024 * 1024) });

/** Sorts by time, and shows what it safely can of the room's name. */
function replayName(room: string): string {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return `${time}-${room.replace(/\W+/g, '-').slice(0, 40)}-${randomBytes(4).toString('hex')}.lsr`;
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

class FileClaim implements Claim {
  private file: fs.FileHandle | undefined;

  constructor(
    private readonly directory: string,
    private readonly replay: string,
    private readonly ticket: string,
    private hasLog: boolean,
    private readonly onReleased: () => void,
  ) {}

  async write(offset: number, records: Uint8Array, meta: Uint8Array | undefined): Promise<void> {
    // A ticket must never name a log that has no setup, nor a log hold a seat that its ticket lacks.
    if (meta && offset > 0) await this.writeTicket(meta);
    const file = this.file ?? (await this.open(offset));
    for (let done = 0; done < records.length; )
      done += (await file.write(records, done, records.length - done, offset + done)).bytesWritten;
    if (meta && offset === 0) await this.writeTicket(meta);
  }

  async release(): Promise<void> {
    this.onReleased();
    await this.file?.close();
  }

  async finish(): Promise<string | undefined> {
    try {
      await fs.rm(this.ticket, { force: true });
    } finally {
      await this.release();
    }
    return this.hasLog ? join(this.directory, this.replay) : undefined;
  }

  private async open(length: number): Promise<fs.FileHandle> {
    const file = await fs.open(join(this.directory, this.replay), constants.O_WRONLY | constants.O_CREAT);
    // Drops the part of a record that a kill left behind.
    await file.truncate(length).catch(async (error) => {
      await file.close();
      throw error;
    });
    this.hasLog = true;
    this.file = file;
    return file;
  }

  private async writeTicket(meta: Uint8Array): Promise<void> {
    await fs.writeFile(`${this.ticket}.new`, pack(ticketShape, { replay: this.replay, meta }), {
      mode: 0o600,
    });
    await fs.rename(`${this.ticket}.new`, this.ticket);
  }
}

/** Each room's log is a replay file from its first turn on. One relay at a time may use a directory. */
class FileStore implements Store {
  readonly isUp = true;
  private readonly held = new Set<string>();
  private readonly sweeper: NodeJS.Timeout;
  private readonly expiryMs: number;

  constructor(
    private readonly directory: string,
    private readonly live: string,
    { limits, log }: Context,
  ) {
    this.expiryMs = limits.storedRoomMs;
    const sweep = (): Promise<void> =>
      this.sweep().catch((error) => log.warn({ cause: messageOf(error) }, 'cannot expire stored rooms'));
    this.sweeper = setInterval(sweep, this.expiryMs / SWEEPS_PER_EXPIRY).unref();
  }

  async claim(room: string): Promise<Claimed> {
    const ticket = join(this.live, sha256(room));
    const release = (): boolean => this.held.delete(ticket);
    this.held.add(ticket);
    try {
      const stored = (await this.isFresh(ticket))
        ? tryUnpack(ticketShape, await fs.readFile(ticket))
        : undefined;
      const log =
        stored &&
        REPLAY_NAME.test(stored.replay) &&
        (await fs.readFile(join(this.directory, stored.replay)).catch(unlessMissing));
      if (!log) return { claim: new FileClaim(this.directory, replayName(room), ticket, false, release) };
      const claim = new FileClaim(this.directory, stored.replay, ticket, true, release);
      return { claim, kept: { log, meta: stored.meta } };
    } catch (error) {
      release();
      throw error;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
  }

  private async isFresh(ticket: string): Promise<boolean> {
    const stats = await fs.stat(ticket).catch(unlessMissing);
    return stats !== undefined && Date.now() - stats.mtimeMs < this.expiryMs;
  }

  /** A ticket's time says when its room last ran. Only tickets expire: replays are never removed. */
  private async sweep(): Promise<void> {
    for (const name of await fs.readdir(this.live)) {
      if (!/^[0-9a-f]{64}(\.new)?$/.test(name)) continue;
      const ticket = join(this.live, name);
      if (this.held.has(ticket)) await fs.utimes(ticket, new Date(), new Date()).catch(unlessMissing);
      else if (!(await this.isFresh(ticket)) && !this.held.has(ticket.replace(/\.new$/, '')))
        await fs.rm(ticket, { force: true });
    }
  }
}

export async function fileStore(given: string, context: Context): Promise<Store> {
  if (given === '') throw new LockstepError('bad-argument', 'data must name a directory');
  const directory = resolve(given);
  const live = join(directory, 'live');
  try {
    await fs.mkdir(directory, { recursive: true });
    await fs.mkdir(live, { recursive: true, mode: 0o700 });
    for (const each of [directory, live]) await fs.access(each, constants.W_OK);
  } catch (cause) {
    throw new LockstepError('store-failed', `cannot keep rooms in ${given}: ${messageOf(cause)}`, { cause });
  }
  return new FileStore(directory, live, context);
}
