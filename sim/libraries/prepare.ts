import { LockstepError, messageOf } from '../errors.ts';
import type { Game, Setup } from '../game.ts';
import { Constants } from './constants.ts';

/** What a game's `prepare` resolved with, for one setup. */
export interface Preparation {
  readonly value: unknown;
}

/** The synchronous entries can start this many of the setups that were prepared last. */
const MAX_REMEMBERED = 8;
const REMEMBERED = Symbol.for('lockstep-rts.prepared');

type Prepare = NonNullable<Game['prepare']> & { readonly [REMEMBERED]?: Map<string, Preparation> };

/** The seed is left out, since a caller often leaves it to the engine and so cannot prepare for it. */
function keyOf({ options, playerData = [] }: Setup): string {
  const chosen = playerData.flatMap((data, seat) => (data === null ? [] : [[seat, data]]));
  return JSON.stringify(new Constants({ options, chosen }).fingerprints());
}

/** Wraps a game's `prepare`, so that a synchronous entry can tell that it was awaited and use its result. */
export function rememberingPrepare(prepare: Prepare): Prepare {
  if (prepare[REMEMBERED]) return prepare;
  const remembered = new Map<string, Preparation>();
  const wrapper = async (setup: Setup): Promise<unknown> => {
    const key = keyOf(setup);
    const value = await prepare(setup);
    remembered.delete(key);
    remembered.set(key, { value });
    if (remembered.size > MAX_REMEMBERED) remembered.delete(remembered.keys().next().value as string);
    return value;
  };
  return Object.assign(wrapper, { [REMEMBERED]: remembered });
}

/** Awaits one of the game's or the page's ways of preparing. `name` says which, should it fail. */
export async function awaitPrepare(name: string, prepare: () => unknown): Promise<Preparation> {
  try {
    return { value: await prepare() };
  } catch (cause) {
    throw new LockstepError('prepare-failed', `${name} failed: ${messageOf(cause)}`, { cause });
  }
}

export function runPrepare(game: Game, setup: Setup): Promise<Preparation> {
  return awaitPrepare(`${game.name}'s prepare`, () => game.prepare?.(setup));
}

/** Throws `not-prepared` unless the game's `prepare` has been awaited for this setup. */
export function preparationFor(game: Game, setup: Setup): Preparation {
  const preparation = (game.prepare as Prepare)[REMEMBERED]?.get(keyOf(setup));
  if (preparation) return preparation;
  throw new LockstepError(
    'not-prepared',
    `${game.name} must be prepared for these options first: await prepare(game, …), with the game that defineGame returned`,
  );
}
