import { LockstepError } from '../errors.ts';
import { keyStep, objectsIn, pathTo, tableParts } from './walk.ts';

function hiddenPart(object: object): string | undefined {
  const isList = Array.isArray(object) || ArrayBuffer.isView(object);
  const holdsNoFields = isList || object instanceof Map || object instanceof Set;
  const isTable = tableParts(object) !== undefined;
  for (const key of Reflect.ownKeys(object)) {
    if (typeof key === 'symbol') return ` has the key ${String(key)}, and symbols are not saved`;
    if (isList && (key === 'length' || /^(0|[1-9]\d*)$/.test(key))) continue;
    if (isTable && (key === 'columns' || key === 'parts')) continue;
    if (holdsNoFields || isTable) return `${keyStep(key)} is a field on a collection, which is not saved`;
    const property = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
    if (!('value' in property))
      return `${keyStep(key)} is a getter, which would be restored as a plain value`;
    if (!property.enumerable) return `${keyStep(key)} is not enumerable, so it is not saved`;
  }
  return undefined;
}

// Listing the keys of a typed array makes a string for every element.
const MAX_AUDITED_VIEW_BYTES = 1024;

/** The checks that cost too much for every turn: throws `bad-state` for data that a snapshot would miss. */
export function auditState(state: unknown, setup: unknown): void {
  const inSetup = objectsIn(setup);
  for (const object of objectsIn(state)) {
    if (inSetup.has(object) || (ArrayBuffer.isView(object) && object.byteLength > MAX_AUDITED_VIEW_BYTES))
      continue;
    const fault = hiddenPart(object);
    if (fault) throw new LockstepError('bad-state', pathTo({ state }, object) + fault);
  }
}
