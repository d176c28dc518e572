import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bytes, pack, record, text, tryUnpack } from '../../engine/protocol/shape.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Context } from '../context.ts';
import { DirectoryLock } from './directory-lock.ts';
import { FileOutbox, type MatchState } from './file-outbox.ts';
import { replaceFile, unlessMissing } from './files.ts';
import type { Outbox, ReportSlot } from './outbox.ts';
import { type Lease, type LeaseResult, reportIdOf, roomKey, type Store } from './store.ts';

const SWEEPS_PER_EXPIRY = 4;
/** Added to the name of a room's meta file, for the files that hold its snapshot, and how it last ended. */
const SNAPSHOT = '.snapshot';
const PAST_MATCH = '.ended';
const LIVE_NAME = /^([0-9a-f]{64})(\.snapshot|\.ended)?(\.new)?$/;
const REPLAY_NAME = /^[\w-]+\.lsr$/;

/** The file in `live/` for each unfinished room: its replay's name, and its metadata. This is a stored format. */
const metaFileShape = record({ replay: text(200), meta: bytes(1024 * 1024) });

/** A file name that sorts by time, with those characters of the room's name that are safe in a path. */
function replayName(room: string): string {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return `${time}-${room.replace(/\W+/g, '-').slice(0, 40)}-${randomBytes(4).toString('hex')}.lsr`;
}

class FileLease implements Lease {
  pastMatch: Uint8Array | undefined;
  private file: fs.FileHandle | undefined;

  constructor(
    private readonly directory: string,
    private readonly lock: DirectoryLock,
    private readonly replay: string,
    private readonly metaFile: string,
    private hasLog: boolean,
    private readonly onReleased: () => void,
    private readonly outbox: FileOutbox,
  ) {}

  get report(): ReportSlot {
    return {
      id: reportIdOf(this.replay),
      replay: join(this.directory, this.replay),
      doesReplayExpire: false,
      write: async (report) => {
        await this.lock.confirm();
        await this.outbox.write(report);
        return true;
      },
    };
  }

  async write(offset: number, records: Uint8Array, meta: Uint8Array | undefined): Promise<void> {
    await this.lock.confirm();
    // The relay may be killed between the two files. The first write puts the log first, so that a meta file
    // never names a log without a setup. Later ones put the meta file first, so that the log never has a
    // player whose secret is unknown.
    if (meta && offset > 0) await this.writeMetaFile(meta);
    const file = this.file ?? (await this.open(offset));
    for (let done = 0; done < records.length; )
      done += (await file.write(records, done, records.length - done, offset + done)).bytesWritten;
    if (meta && offset === 0) await this.writeMetaFile(meta);
  }

  async writeSnapshot(snapshot: Uint8Array): Promise<void> {
    await this.lock.confirm();
    await replaceFile(this.metaFile + SNAPSHOT, snapshot);
  }

  async release(): Promise<void> {
    this.onReleased();
    await this.file?.close();
  }

  async finish(pastMatch?: Uint8Array): Promise<string | undefined> {
    try {
      await this.lock.confirm();
      for (const file of [this.metaFile, this.metaFile + SNAPSHOT]) await fs.rm(file, { force: true });
      if (pastMatch) await replaceFile(this.metaFile + PAST_MATCH, pastMatch);
    } finally {
      await this.release();
    }
    return this.hasLog ? join(this.directory, this.replay) : undefined;
  }

  private async open(length: number): Promise<fs.FileHandle> {
    const file = await fs.open(join(this.directory, this.replay), constants.O_WRONLY | constants.O_CREAT);
    // A relay that was killed may have left half a write at the end.
    await file.truncate(length).catch(async (error) => {
      await file.close();
      throw error;
    });
    this.hasLog = true;
    this.file = file;
    return file;
  }

  private writeMetaFile(meta: Uint8Array): Promise<void> {
    return replaceFile(this.metaFile, pack(metaFileShape, { replay: this.replay, meta }));
  }
}

/** Each room's log is a replay file from its first turn on. */
class FileStore implements Store {
  /** By meta file, for each room that this relay runs: what tells the room that it has lost its lease. */
  private readonly held = new Map<string, () => void>();
  private readonly sweeper: NodeJS.Timeout;
  private readonly expiryMs: number;
  private readonly outbox: FileOutbox;

  constructor(
    private readonly directory: string,
    private readonly live: string,
    private readonly lock: DirectoryLock,
    context: Context,
  ) {
    const { limits, log } = context;
    this.outbox = new FileOutbox(join(directory, 'reports'), (room, id) => this.stateOf(room, id), context);
    lock.onLost = () => {
      log.error({ directory }, 'another relay has taken the data directory');
      for (const onLost of [...this.held.values()]) onLost();
    };
    this.expiryMs = limits.storedRoomMs;
    const sweep = (): Promise<void> =>
      this.sweep().catch((error) => log.warn({ cause: messageOf(error) }, 'cannot expire stored rooms'));
    this.sweeper = setInterval(sweep, this.expiryMs / SWEEPS_PER_EXPIRY).unref();
  }

  get isUp(): boolean {
    return !this.lock.isLost;
  }

  async acquire(room: string, onLost: () => void): Promise<LeaseResult> {
    const { directory, lock } = this;
    await lock.confirm();
    const metaFile = join(this.live, roomKey(room));
    const release = (): boolean => this.held.delete(metaFile);
    this.held.set(metaFile, onLost);
    try {
      const stored = (await this.isFresh(metaFile))
        ? tryUnpack(metaFileShape, await fs.readFile(metaFile))
        : undefined;
      const log =
        stored &&
        REPLAY_NAME.test(stored.replay) &&
        (await fs.readFile(join(this.directory, stored.replay)).catch(unlessMissing));
      const lease = new FileLease(
        directory,
        lock,
        log ? stored.replay : replayName(room),
        metaFile,
        !!log,
        release,
        this.outbox,
      );
      if (await this.isFresh(metaFile + PAST_MATCH))
        lease.pastMatch = await fs.readFile(metaFile + PAST_MATCH).catch(unlessMissing);
      if (!log) return { lease };
      const snapshot = await fs.readFile(metaFile + SNAPSHOT).catch(unlessMissing);
      return { lease, record: { log, meta: stored.meta, snapshot } };
    } catch (error) {
      release();
      throw error;
    }
  }

  async openOutbox(): Promise<Outbox> {
    await this.outbox.open().catch((cause) => {
      throw new LockstepError('store-failed', `cannot keep reports: ${messageOf(cause)}`, { cause });
    });
    return this.outbox;
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
    // A lock file that cannot be removed is taken over, as a killed relay's is.
    await this.lock.release().catch(() => {});
  }

  private async stateOf(room: string, reportId: string): Promise<MatchState> {
    await this.lock.confirm();
    const metaFile = join(this.live, roomKey(room));
    const contents = await fs.readFile(metaFile).catch(unlessMissing);
    const stored = contents && tryUnpack(metaFileShape, contents);
    if (!stored || reportIdOf(stored.replay) !== reportId) return 'gone';
    if (this.held.has(metaFile)) return 'running';
    return (await this.isFresh(metaFile)) ? 'stored' : 'gone';
  }

  private async isFresh(file: string): Promise<boolean> {
    const stats = await fs.stat(file).catch(unlessMissing);
    return stats !== undefined && Date.now() - stats.mtimeMs < this.expiryMs;
  }

  /** A meta file's modification time says when its room last ran. Only what is in `live/` expires, never a replay. */
  private async sweep(): Promise<void> {
    for (const name of await fs.readdir(this.live)) {
      const key = LIVE_NAME.exec(name)?.[1];
      if (!key) continue;
      const [file, metaFile] = [join(this.live, name), join(this.live, key)];
      if (this.held.has(file)) await fs.utimes(file, new Date(), new Date()).catch(unlessMissing);
      else if (!(await this.isFresh(file)) && !(await this.isFresh(metaFile)) && !this.held.has(metaFile))
        await fs.rm(file, { force: true });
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
    return new FileStore(directory, live, await DirectoryLock.take(directory, context), context);
  } catch (cause) {
    throw new LockstepError('store-failed', `cannot keep rooms in ${given}: ${messageOf(cause)}`, { cause });
  }
}
