import type { Match } from '../../match/match.ts';
import { record } from '../../replay/recording/record.ts';
import { assertWritable } from '../support/output-file.ts';
import type { PlanFlags } from './plan.ts';

/** Refuses a bad path at once. Returns what starts the recording, which returns what finishes it. */
export function recordTo(flags: PlanFlags, traces: Iterable<string> = []): (match: Match) => () => void {
  const { record: file, force, game, map, commands } = flags;
  if (file === undefined) return () => () => {};
  assertWritable(file, { force, game, inputs: [map, commands, ...traces] });
  return (match) => record(match, { file, overwrite: force }).stop;
}
