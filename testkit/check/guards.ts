import type { Game } from '../../sim/game.ts';
import type { Codec } from '../../sim/libraries/codecs.ts';
import { areGlobalsFollowingMatch, areGlobalsPatched } from '../../sim/libraries/match-globals.ts';
import { fxGuards } from './fx-guards.ts';
import { type HostCall, HostHook, type HostListener, hostPatches } from './host-calls.ts';
import { whilePatched } from './patches.ts';
import type { Subject } from './scenario.ts';
import type { Witness } from './witness.ts';

const FOLLOW_THE_MATCH = ['Math.random', 'Date()', 'new Date()', 'Date.now', 'performance.now'];

/** Wrappers that go on after `lockstep-rts/patch-globals` also hear the calls that it has made safe. */
function exceptPatched(witness: Witness): HostListener {
  const isPatched = ({ kind, name }: HostCall) =>
    kind === 'host-math' || (FOLLOW_THE_MATCH.includes(name) && areGlobalsFollowingMatch());
  return {
    intercept: (call) => (isPatched(call) ? call.run() : witness.intercept(call)),
    sorted: () => witness.sorted(),
  };
}

/** The same game, with banned calls and fixed-point mistakes reported while, and only while, its rules run. */
export function guarded({ game, hook: lasting }: Subject, witness: Witness, { watchesFx = true } = {}): Game {
  const hook = lasting ?? new HostHook();
  const listener = game.patchGlobals && !lasting ? exceptPatched(witness) : witness;
  // The import hides the command's lasting wrappers, but only the game's flag makes every peer import it.
  const needsWrappers = !lasting || (areGlobalsPatched() && !game.patchGlobals);
  const patches = [
    ...(needsWrappers ? hostPatches(hook) : []),
    ...(watchesFx ? fxGuards(witness.report) : []),
  ];
  const guard = <Result>(name: string, call: () => Result): Result => {
    const result = hook.with(listener, () => whilePatched(patches, call));
    if (result instanceof Promise) {
      // The fault is reported here; the promise failing later must not crash the process.
      result.catch(() => {});
      witness.report({ kind: 'async', what: `${name} returns a promise`, advice: 'Load things in prepare.' });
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
