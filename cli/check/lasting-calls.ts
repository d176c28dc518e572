// Calls of the host that only the command watches, since their wrappers must be in place before the game loads.
import crypto from 'node:crypto';
import { USE_NO_LOCALE, USE_RANDOM, USE_TURN } from '../../testkit/banned.ts';
import { bannedPatch, type HostHook } from '../../testkit/check/host-calls.ts';
import { type Callable, type Patch, patch } from '../../testkit/check/patches.ts';

const NODE_RANDOM = ['randomBytes', 'randomFillSync', 'randomInt', 'randomUUID'];

/** A module may make an object of `Intl` as it loads, and the rules then use only its methods. */
function intlPatches(hook: HostHook): Patch[] {
  const heard = (name: string) => (original: Callable) =>
    function (this: unknown, ...parameters: unknown[]) {
      const run = () => original.apply(this, parameters);
      return hook.tell({ kind: 'locale', name, advice: USE_NO_LOCALE, run });
    };
  // `compare` and `format` are getters, and a module may keep the function that they give.
  const giving = (name: string) => (get: Callable) =>
    function (this: unknown) {
      return heard(name)(get.call(this) as Callable);
    };
  return Object.entries(Object.getOwnPropertyDescriptors(Intl)).flatMap(([type, { value }]) => {
    // A locale that is named in full means the same everywhere.
    const members = Object.getOwnPropertyDescriptors((type !== 'Locale' && value?.prototype) || {});
    return Object.entries(members).flatMap(([key, { get }]) =>
      key === 'constructor'
        ? []
        : patch(value.prototype, key, (get ? giving : heard)(`Intl.${type}.prototype.${key}`)),
    );
  });
}

export function lastingPatches(hook: HostHook): Patch[] {
  return [
    ...NODE_RANDOM.flatMap((name) =>
      bannedPatch(hook, { kind: 'random', name: `crypto.${name}`, advice: USE_RANDOM }, { crypto }),
    ),
    ...bannedPatch(hook, { kind: 'clock', name: 'performance.timeOrigin', advice: USE_TURN }),
    ...intlPatches(hook),
  ];
}
