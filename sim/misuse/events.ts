import { LockstepError } from '../errors.ts';
import { show } from '../state/walk.ts';
import { withNearestName } from './nearest-name.ts';
import { warn } from './warn.ts';

/** The names of all the events of a type, as keys, so that the compiler keeps the two alike. */
export type EventNames<Events> = Readonly<Record<keyof Events, true>>;

/** Returns the check for one object's `on`. It warns once of each name that is no event. */
export function subscriptionCheck(owner: string, events: object): (name: unknown, listener: unknown) => void {
  const known = Object.keys(events);
  const warned = new Set<unknown>();
  return (name, listener) => {
    if (known.includes(name as string)) {
      if (typeof listener === 'function') return;
      const message = `${owner}.on: the listener of "${name}" must be a function, not ${show(listener)}`;
      throw new LockstepError('bad-argument', message);
    }
    if (!warned.has(name)) warn(`${owner}.on: there is no event ${withNearestName(String(name), known)}`);
    warned.add(name);
  };
}
