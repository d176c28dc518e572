export type { ReplaySource } from '../replay/files.ts';
export { diffReplays, type ReplayDiff } from '../replay/inspection/diff.ts';
export { type ReplayInfo, replayInfo } from '../replay/inspection/info.ts';
export { type Verification, verifyReplay } from '../replay/inspection/verify.ts';
export { openReplay, type Replay } from '../replay/playing/player.ts';
export { desyncReplay } from '../replay/recording/evidence.ts';
export { type Recording, type RecordOptions, record } from '../replay/recording/record.ts';
export { exportLog } from '../replay/text-log/export.ts';
export { importLog } from '../replay/text-log/import.ts';
