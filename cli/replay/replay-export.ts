import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createFile, type OpenFile, withReader } from '../../replay/files.ts';
import { withCheckedWorldAt } from '../../replay/playing/seek.ts';
import { exportLog } from '../../replay/text-log/export.ts';
import { toJson } from '../../replay/text-log/json.ts';
import { loadGame } from '../support/load-game.ts';
import { assertWritable } from '../support/output-file.ts';
import { prepareForReplay } from './prepare-replay.ts';
import { print, type ReplayFlags } from './replay-output.ts';

async function stateText(file: string, { game, turn, json }: ReplayFlags): Promise<string> {
  const loaded = await loadGame(game);
  await prepareForReplay(loaded.game, file);
  const shown = withReader(file, (reader) =>
    withCheckedWorldAt(loaded.game, reader, turn, (world) => ({
      turn: world.turn,
      hash: world.hash,
      state: world.besideRules(() => toJson(world.state, world.libraries.scope)),
    })),
  );
  return JSON.stringify(shown, null, json ? 0 : 2);
}

function asOneObject([header, ...rows]: Iterable<string>): string {
  return `{"header":${header},"rows":[${rows.join()}]}`;
}

async function toStdout(lines: Iterable<string>): Promise<void> {
  try {
    await pipeline(
      Readable.from(lines).map((line: string) => `${line}\n`),
      process.stdout,
      { end: false },
    );
  } catch (error) {
    // A reader such as `head` may stop early.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

export async function exportReplay(file: string, flags: ReplayFlags): Promise<void> {
  const { out, json, turn } = flags;
  if (out !== undefined) assertWritable(out, { ...flags, inputs: [file] });
  const lines = turn === undefined ? exportLog(file) : [await stateText(file, flags)];
  if (out === undefined) return toStdout(json && turn === undefined ? [asOneObject(lines)] : lines);
  let output: OpenFile | undefined;
  try {
    for (const line of lines) {
      // Made only now, so that a file which is no replay leaves nothing behind.
      output ??= createFile(out, flags.force);
      output.write(Buffer.from(`${line}\n`));
    }
  } finally {
    output?.close();
  }
  print(flags, { file: out }, `wrote ${out}`);
}
