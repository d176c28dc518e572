import { type BigIntStats, closeSync, openSync, realpathSync, statSync, unlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileExists, withFiles } from '../../replay/files.ts';
import { LockstepError } from '../../sim/errors.ts';

/** What a command reads, and whether it may replace a file. */
export interface OutputUse {
  readonly force?: boolean;
  /** The module of `--game`, which may import others. */
  readonly game?: string;
  readonly inputs: readonly (string | undefined)[];
}

const MODULE = /\.[cm]?[jt]sx?$/i;

/** Compares the files themselves, so that no link and no other spelling of a path can hide that they are one. */
function isSameFile(output: BigIntStats, input: string): boolean {
  try {
    const { dev, ino } = statSync(input, { bigint: true });
    return dev === output.dev && ino === output.ino;
  } catch {
    // Reading it will say what is wrong with it.
    return false;
  }
}

function faultIn(path: string, existing: BigIntStats, { game, inputs }: OutputUse): string | undefined {
  if (existing.isDirectory()) return 'it is a directory';
  if (!existing.isFile()) return undefined;
  const input = [...inputs, game && resolve(game)].find((each) => each && isSameFile(existing, each));
  if (input) return `that would destroy ${input}, which this command reads`;
  if (game && MODULE.test(realpathSync.native(path))) return `it is a module, which ${game} may import`;
  return undefined;
}

/** Throws unless a command can write this file, and can do so without losing its own input. It changes nothing. */
export function assertWritable(path: string, use: OutputUse): void {
  const existing = withFiles(path, 'write', () => statSync(path, { bigint: true, throwIfNoEntry: false }));
  const fault = existing && faultIn(path, existing, use);
  if (fault) throw new LockstepError('file', `cannot write ${path}: ${fault}`);
  if (existing && !use.force) throw fileExists(path);
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (existing && !existing.isFile()) return;
  withFiles(path, 'write', () => {
    closeSync(openSync(path, use.force ? 'a' : 'wx'));
    if (!existing) unlinkSync(realpathSync.native(path));
  });
}
