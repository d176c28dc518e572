import { existsSync } from 'node:fs';
import { register } from 'node:module';
import { extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Bot } from '../../sim/bot.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { checkedGame, type Game } from '../../sim/game.ts';

/** A game module: the game is its default export. */
export interface GameModule {
  readonly game: Game;
  readonly bot?: Bot;
  readonly options?: unknown;
  /** Everything that the module exports. */
  readonly exports: Readonly<Record<string, unknown>>;
}

async function importGameFile(file: string): Promise<Record<string, unknown>> {
  const path = resolve(file);
  if (!existsSync(path)) throw new LockstepError('bad-game', `there is no file ${file}`);
  try {
    (await import('tsx/esm/api')).register();
    register(`./game-hooks${extname(import.meta.filename)}`, import.meta.url);
    return await import(pathToFileURL(path).href);
  } catch (cause) {
    throw new LockstepError(
      'bad-game',
      `${file} does not load: ${messageOf(cause).replace(/\s*\n\s*/g, ' ')}`,
      { cause },
    );
  }
}

/** Loads a JS or TS module that exports a game, as its default or as its only one; without a file, skirmish. */
export async function loadGame(file?: string): Promise<GameModule> {
  const exports: Record<string, unknown> = file
    ? await importGameFile(file)
    : await import('../../examples/skirmish/index.ts');
  const games = Object.values(exports).filter(
    (value) => typeof (value as Game | undefined)?.step === 'function',
  );
  const game = exports.default ?? (games.length === 1 ? games[0] : undefined);
  if (!game) throw new LockstepError('bad-game', `${file} should export its game as the default`);
  const bot = typeof exports.bot === 'function' ? (exports.bot as Bot) : undefined;
  return { game: checkedGame(game as Game), bot, options: exports.options, exports };
}
