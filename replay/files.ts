// Node's files. The module is asked for when needed and not imported, so that browsers can bundle this.
import { LockstepError, messageOf } from '../sim/errors.ts';
import type { ByteSource } from './format/chunks.ts';
import { ReplayReader } from './format/reader.ts';

/** A replay's bytes or, in Node, the path of its file, which is then read in pieces. */
export type ReplaySource = Uint8Array | ArrayBuffer | string;

export interface OpenFile {
  write(bytes: Uint8Array): void;
  close(): void;
}

export function withFiles<T>(path: string, verb: string, use: (fs: typeof import('node:fs')) => T): T {
  const fs = globalThis.process?.getBuiltinModule?.('node:fs');
  if (!fs) throw new LockstepError('bad-argument', 'files need Node; in a browser, use bytes');
  try {
    return use(fs);
  } catch (cause) {
    if ((cause as { code?: string }).code === 'EEXIST') throw fileExists(path);
    throw new LockstepError(
      'file',
      `cannot ${verb} ${path}: ${messageOf(cause).replace(/, \w+( '.*)?$/s, '')}`,
      { cause },
    );
  }
}

export const fileExists = (path: string): LockstepError =>
  new LockstepError('file-exists', `${path} exists already; it is not overwritten unless asked`);

export function readFile(path: string): Uint8Array<ArrayBuffer> {
  return withFiles(path, 'read', (fs) => fs.readFileSync(path));
}

/** Writes are synchronous, so what was written survives the process being killed. */
export function createFile(path: string, overwrite = false): OpenFile {
  const descriptor = withFiles(path, 'write', (fs) => fs.openSync(path, overwrite ? 'w' : 'wx'));
  return {
    write: (bytes) => withFiles(path, 'write', (fs) => fs.appendFileSync(descriptor, bytes)),
    close: () => withFiles(path, 'write', (fs) => fs.closeSync(descriptor)),
  };
}

function openFile(path: string): ByteSource & { close(): void } {
  return withFiles(path, 'read', (fs) => {
    const descriptor = fs.openSync(path, 'r');
    return {
      length: fs.fstatSync(descriptor).size,
      subarray(start, end) {
        const bytes = new Uint8Array(end - start);
        withFiles(path, 'read', () => fs.readSync(descriptor, bytes, 0, bytes.length, start));
        return bytes;
      },
      close: () => fs.closeSync(descriptor),
    };
  });
}

/** A reader, and the function to call when done with it. */
export function openReader(source: ReplaySource): [reader: ReplayReader, close: () => void] {
  if (source instanceof ArrayBuffer) return openReader(new Uint8Array(source));
  if (source instanceof Uint8Array) return [new ReplayReader(source), () => {}];
  if (typeof source !== 'string')
    throw new LockstepError('bad-argument', 'a replay is bytes or the path of a file');
  const file = openFile(source);
  try {
    return [new ReplayReader(file), file.close];
  } catch (error) {
    file.close();
    throw error;
  }
}

export function withReader<T>(source: ReplaySource, use: (reader: ReplayReader) => T): T {
  const [reader, close] = openReader(source);
  try {
    return use(reader);
  } finally {
    close();
  }
}
