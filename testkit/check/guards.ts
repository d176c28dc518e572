import type { Game } from '../../sim/game.ts';
import type { Codec } from '../../sim/libraries/codecs.ts';
import { areGlobalsFollowingMatch } from '../../sim/libraries/match-globals.ts';
import { BANNED_CALLS, USE_TURN } from '../banned.ts';
import { placeOf, type Sighting } from './fault.ts';
import { fxGuards } from './fx-guards.ts';
import { type Callable, type Patch, patch, whilePatched } from './patches.ts';

const FOLLOW_THE_MATCH = ['Math.random', 'Date', 'Date.now', 'performance.now'];
const CONSOLE_METHODS = 'log info warn error debug trace table dir time timeEnd'.split(' ');

/** Keeps the first thing reported. Throwing at once would let a `catch` in the rules hide it. */
export class Witness {
  sighting: Sighting | undefined;
  private muted = false;

  readonly report = (sighting: Sighting): void => {
    if (this.sighting || this.muted) return;
    this.sighting = { ...sighting, at: this.mute(() => placeOf(new Error())) };
  };

  mute<Result>(call: () => Result): Result {
    const { muted } = this;
    this.muted = true;
    try {
      return call();
    } finally {
      this.muted = muted;
    }
  }
}

/** A proxy, so that the function keeps its statics and `instanceof` still works. */
function noticing(original: Callable, notice: (parameters: unknown[]) => void): Callable {
  return new Proxy(original, {
    apply(target, self, parameters) {
      notice([]);
      return Reflect.apply(target, self, parameters);
    },
    construct(target, parameters, subclass) {
      notice(parameters);
      return Reflect.construct(target, parameters, subclass);
    },
  });
}

/** Whether `lockstep-rts/patch-globals` has made this call the same on every peer, for now. */
function isPatched({ patchGlobals }: Game, name: string): boolean {
  return Boolean(patchGlobals) && FOLLOW_THE_MATCH.includes(name) && areGlobalsFollowingMatch();
}

function hostGuards(game: Game, witness: Witness): Patch[] {
  const report = (name: string, sighting: Sighting) => {
    if (isPatched(game, name)) return;
    // Libraries time themselves. If a reading matters, the playings differ, since they run at other times.
    if (sighting.kind === 'clock' && witness.mute(() => placeOf(new Error()))?.includes('node_modules'))
      return;
    witness.report(sighting);
  };
  const unpatched = BANNED_CALLS.filter(({ kind }) => !(game.patchGlobals && kind === 'host-math'));
  const banned = unpatched.flatMap(({ kind, name, advice }) => {
    const sighting = { kind, what: `the rules call ${name.replace(/^[A-Za-z]+\.prototype\./, '')}`, advice };
    return patch(globalThis, name, (original) => noticing(original, () => report(name, sighting)));
  });
  const date = patch(globalThis, 'Date', (original) =>
    noticing(original, ({ length }) => {
      if (length === 0)
        report('Date', { kind: 'clock', what: 'the rules call new Date()', advice: USE_TURN });
    }),
  );
  // A console, above all a test runner's, reads the clock and sets timers. That changes no state.
  const logging = CONSOLE_METHODS.flatMap((name) =>
    patch(
      console,
      name,
      (original) =>
        (...parameters) =>
          witness.mute(() => original.apply(console, parameters)),
    ),
  );
  return [...banned, ...date, ...logging];
}

/** The same game, with banned calls and fixed-point mistakes reported while, and only while, its rules run. */
export function guarded(game: Game, witness: Witness): Game {
  const patches = [...hostGuards(game, witness), ...fxGuards(witness.report)];
  const guard = <Result>(name: string, call: () => Result): Result => {
    const result = whilePatched(patches, call);
    if (result instanceof Promise) {
      // The fault is reported here; the promise failing later must not crash the process.
      result.catch(() => {});
      witness.report({
        kind: 'async',
        what: `${name} returns a promise`,
        advice: 'Load things before the match.',
      });
    }
    return result;
  };
  const guardedCodec = (name: string, codec: Codec): Codec => ({
    ...codec,
    save: codec.save && ((value) => guard(`codecs.${name}.save`, () => codec.save?.(value))),
    load: codec.load && ((saved) => guard(`codecs.${name}.load`, () => codec.load?.(saved))),
  });
  const codecs = Object.entries(game.codecs ?? {}).map(([name, codec]) => [name, guardedCodec(name, codec)]);
  return {
    ...game,
    codecs: game.codecs && Object.fromEntries(codecs),
    digest: game.digest && ((state) => guard('digest', () => game.digest?.(state))),
    options: game.options && ((given) => guard('options', () => game.options?.(given))),
    cache: game.cache && ((setup) => guard('cache', () => game.cache?.(setup))),
    init: (context) => guard('init', () => game.init(context)),
    step: (state, context) => guard('step', () => game.step(state, context)),
  };
}
