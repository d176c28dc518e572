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

/** A preparation serves every setup that is alike in the fields that `prepare` read. */
interface Remembered extends Preparation {
  readonly fields: readonly (keyof Setup)[];
  readonly key: string;
}

type Prepare = NonNullable<Game['prepare']> & { readonly [REMEMBERED]?: Remembered[] };

function keyOf(setup: Setup, fields: readonly (keyof Setup)[]): string {
  // Seats that chose nothing are left out, so that the caller need not know how many seats there will be.
  const playerData = setup.playerData.flatMap((data, seat) => (data === null ? [] : [[seat, data]]));
  const values = { ...setup, playerData };
  return JSON.stringify(new Constants(fields.map((field) => values[field])).fingerprints());
}

/** Wraps a game's `prepare`, so that a synchronous entry can tell that it was awaited and use its result. */
export function rememberingPrepare(prepare: Prepare): Prepare {
  if (prepare[REMEMBERED]) return prepare;
  const remembered: Remembered[] = [];
  const wrapper = async (setup: Setup): Promise<unknown> => {
    const read = new Set<keyof Setup>();
    const watched = new Proxy(setup, {
      get(target, field: keyof Setup) {
        if (Object.hasOwn(target, field)) read.add(field);
        return target[field];
      },
    });
    const value = await prepare(watched);
    const fields = [...read];
    const others = remembered.filter((each) => each.key !== keyOf(setup, each.fields));
    remembered.splice(0, remembered.length, { value, fields, key: keyOf(setup, fields) }, ...others);
    remembered.splice(MAX_REMEMBERED);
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
  const remembered = (game.prepare as Prepare)[REMEMBERED];
  const preparation = remembered?.find(({ fields, key }) => keyOf(setup, fields) === key);
  if (preparation) return preparation;
  const fields = remembered?.at(0)?.fields;
  const which = fields ? `the same ${fields.join(', ')}` : 'the same options';
  const remedy = remembered
    ? `await prepare(game, { … }) first, with ${which}, or with the bytes of the replay or save`
    : 'pass it through defineGame';
  throw new LockstepError('not-prepared', `${game.name} has not been prepared for this setup: ${remedy}`);
}
