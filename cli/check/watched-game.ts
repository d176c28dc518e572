// Loads a game with the host's functions already wrapped, so that what its modules capture is watched too.
// The wrappers stay for the life of the process, which is why only the command does this.
import Module, { createRequire, register } from 'node:module';
import { extname } from 'node:path';
import type { LoadedGame } from '../../testkit/check/copy.ts';
import { fxGuards } from '../../testkit/check/fx-guards.ts';
import { HostHook, hostPatches } from '../../testkit/check/host-calls.ts';
import { install, patch, uninstall } from '../../testkit/check/patches.ts';
import { type GameModule, loadGame } from '../support/load-game.ts';
import { type Distortion, LoadWatch } from './load-watch.ts';
import { LOWER_POWERS, mayHavePowers, POWER, redirectPowers } from './power-hooks.ts';

export interface WatchedGame {
  readonly module: GameModule;
  readonly loaded: LoadedGame;
  readonly watch: LoadWatch;
}

function lowerPowers(hook: HostHook): void {
  Object.defineProperty(globalThis, POWER, { value: hook.power });
  register(`./power-hooks${extname(import.meta.filename)}`, import.meta.url);
  function lowered(source: string, sourcefile: string): string {
    if (!mayHavePowers(source) || /[\\/]node_modules[\\/]esbuild[\\/]/.test(sourcefile)) return source;
    const { transformSync }: typeof import('esbuild') = createRequire(import.meta.url)('esbuild');
    const { code } = transformSync(source, { ...LOWER_POWERS, sourcefile });
    return redirectPowers(source, code, false) ?? source;
  }
  // Module hooks never see the source of what `require` loads.
  const compiling = patch(
    Module.prototype,
    '_compile',
    (compile) =>
      function (this: unknown, source, file, ...rest) {
        const code = hook.with(undefined, () => lowered(source as string, file as string));
        return compile.call(this, code, file, ...rest);
      },
  );
  install(compiling);
}

export async function loadWatchedGame(file: string, distortion?: Distortion): Promise<WatchedGame> {
  const hook = new HostHook();
  const watch = new LoadWatch(distortion);
  // These are in place only while modules can capture them, since they slow every playing down.
  const capturable = fxGuards((sighting) => hook.listener?.report?.(sighting));
  async function watching<Result>(job: () => Promise<Result>): Promise<Result> {
    try {
      return await job();
    } finally {
      hook.listener = undefined;
    }
  }
  const module = await watching(() =>
    loadGame(file, () => {
      lowerPowers(hook);
      install([...hostPatches(hook), ...capturable]);
      hook.listener = watch;
    }),
  );
  uninstall(capturable);
  watch.isPreparing = true;
  function aroundPrepare<Result>(job: () => Promise<Result>): Promise<Result> {
    hook.listener = watch;
    return watching(job);
  }
  return { module, watch, loaded: { game: module.game, hook, aroundPrepare } };
}
