import type { Game } from '../game.ts';
import { isObject, show } from '../state/walk.ts';

/** Today's state, from one that another version saved. The game's `migrate` returns it, or changes it in place. */
export function migratedState(game: Game, saved: unknown, version: string): unknown {
  const state = game.migrate?.(saved, { version }) ?? saved;
  if (state instanceof Promise) throw new Error('it returns a promise; it cannot be async');
  // An arrow function such as `(state) => (state.wood = 0)` returns a value by accident.
  if (isObject(saved) && !isObject(state))
    throw new Error(`it returns ${show(state)}; return the state, or nothing`);
  return state;
}
