import { LockstepError } from '../errors.ts';
import type { Game } from '../game.ts';
import { isObject } from '../state/walk.ts';
import { areGlobalsPatched } from './match-globals.ts';

function faultIn(game: Game): string | undefined {
  const { constants, codecs, moduleState } = game;
  const isFunction = (value: unknown): boolean => typeof value === 'function';
  for (const key of ['digest', 'prepare', 'migrate'] as const)
    if (game[key] !== undefined && !isFunction(game[key])) return `its ${key} must be a function`;
  for (const [key, value] of Object.entries({ constants, codecs }))
    if (value !== undefined && !isObject(value)) return `its ${key} must be an object of names`;
  if (game.snapshots === false && !game.digest)
    return 'with snapshots: false it needs a digest, to catch desyncs';
  if (game.prepare && constants && 'prepared' in constants)
    return 'the constant named prepared is kept for what prepare returns';
  if (moduleState && !(isFunction(moduleState.save) && isFunction(moduleState.load)))
    return 'its moduleState needs save and load';
  for (const [name, codec] of Object.entries(codecs ?? {})) {
    if (!isObject(codec?.type?.prototype) && !isFunction(codec?.test))
      return `codecs.${name} needs a class as its type, or a test`;
    const isPaired = isFunction(codec.save) && isFunction(codec.load);
    if (!isPaired && (codec.save || codec.load || !isFunction(codec.dispose)))
      return `codecs.${name} needs both save and load, or else only dispose`;
  }
  if (game.patchGlobals && !areGlobalsPatched())
    return "with patchGlobals it needs import 'lockstep-rts/patch-globals', before any other import";
  return undefined;
}

/** Throws `bad-game` if the keys by which a game brings other people's code cannot work. */
export function assertLibraryKeys(game: Game): void {
  const fault = faultIn(game);
  if (fault) throw new LockstepError('bad-game', `${game.name} cannot be played: ${fault}`);
}
