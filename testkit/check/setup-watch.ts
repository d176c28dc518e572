import type { Setup } from '../../sim/game.ts';
import { diffValues } from '../../sim/state/diff.ts';
import { objectsIn, pathTo } from '../../sim/state/walk.ts';
import type { Sighting } from './fault.ts';

export const COPY_THE_SETUP =
  'The setup is read-only, and no snapshot holds it. Copy it into the state in init.';

export function shallowCopy(object: object): object {
  if (object instanceof Map) return new Map(object);
  if (object instanceof Set) return new Set(object);
  if (Array.isArray(object) || 'BYTES_PER_ELEMENT' in object) return (object as unknown[]).slice();
  return Object.assign(Object.create(Object.getPrototypeOf(object)), object);
}

/** Remembers a setup, and returns a function that says how it has changed since. */
export function rememberSetup(setup: Setup): () => Sighting | undefined {
  const objects = [...objectsIn(setup)];
  const copies = objects.map(shallowCopy);
  // Objects inside are compared in their own right, so here they only have to be the same ones.
  const same = (a: object, b: object) => {
    const [ours, theirs] = [a, b].map((each) => contents(each));
    if (ours.length !== theirs.length) return false;
    for (let index = 0; index < ours.length; index++)
      if (!Object.is(ours[index], theirs[index])) return false;
    return true;
  };
  return () => {
    const index = objects.findIndex((object, at) => !same(object, copies[at]));
    if (index < 0) return undefined;
    const [found] = diffValues(shallowCopy(objects[index]), copies[index], 1, objects);
    const path = `${pathTo({ setup }, objects[index])}.${found.path}`.replace('.[', '[');
    const what = `${path} is ${found.ours}, and was ${found.theirs} at the start`;
    return { kind: 'setup-write', what, path, values: [found.ours, found.theirs], advice: COPY_THE_SETUP };
  };
}

function contents(object: object): ArrayLike<unknown> {
  if (object instanceof Map || object instanceof Set) return [...object.entries()].flat();
  return Array.isArray(object) || 'BYTES_PER_ELEMENT' in object
    ? (object as unknown[])
    : Object.entries(object).flat();
}
