// The program of a freshly loaded copy of the game. Its first message says what to load.
import { serveAssignments } from '../../testkit/check/copy.ts';
import type { Distortion } from './load-watch.ts';
import { loadWatchedGame } from './watched-game.ts';

export interface CopyRequest {
  readonly file: string;
  readonly distortion?: Distortion;
}

process.on('disconnect', () => process.exit());
process.once('message', async ({ file, distortion }: CopyRequest) => {
  const load = async () => (await loadWatchedGame(file, distortion)).loaded;
  await serveAssignments(
    load,
    (bytes) => process.send?.(bytes),
    (receive) => process.on('message', receive),
  );
});
