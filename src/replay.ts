export { diffReplays, type ReplayDiff } from './replay/diff.ts';
export { desyncReplay } from './replay/evidence.ts';
export { exportLog } from './replay/export.ts';
export type { ReplaySource } from './replay/files.ts';
export { importLog } from './replay/import.ts';
export { type ReplayInfo, replayInfo } from './replay/info.ts';
export { openReplay, type Replay } from './replay/player.ts';
export { type Recording, type RecordOptions, record } from './replay/record.ts';
export { type Verification, verifyReplay } from './replay/verify.ts';
