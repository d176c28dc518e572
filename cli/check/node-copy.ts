// The program of a freshly loaded copy of the game. Its first message says what to load.
import { serveAssignments } from '../../testkit/check/copy.ts';
import type { Distortion } from './load-watch.ts';
import { loadWatchedGame, type WatchedGame } from './watched-game.ts';

export interface CopyRequest {
  readonly file: string;
  readonly distortion?: Distortion;
}

process.on('disconnect', () => process.exit());
process.once('message', async ({ file, distortion }: CopyRequest) => {
  let watched: WatchedGame | undefined;
  async function load() {
    if (watched) return watched.reload();
    watched = await loadWatchedGame(file, distortion);
    return watched.loaded;
  }
  await serveAssignments(
    load,
    (bytes) => process.send?.(bytes),
    (receive) => process.on('message', receive),
  );
});
