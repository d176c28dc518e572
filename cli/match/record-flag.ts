import type { Match } from '../../match/match.ts';
import { refuseExisting } from '../../replay/files.ts';
import { record } from '../../replay/recording/record.ts';
import type { PlanFlags } from './plan.ts';

/** Refuses an existing file at once. Returns what starts the recording, which returns what finishes it. */
export function recordTo({ record: file, force }: PlanFlags): (match: Match) => () => void {
  if (file === undefined) return () => () => {};
  if (!force) refuseExisting(file);
  return (match) => record(match, { file, overwrite: force }).stop;
}
