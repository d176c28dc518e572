// Finds data that a snapshot would lose without a word. Looking for it costs too much for every turn.
import { LockstepError } from '../errors.ts';
import type { Scope } from './format.ts';
import { isObject, keyStep, pathTo, tableParts, valuesOf } from './walk.ts';

/** Listing the keys of a long list makes a string for every element, so a sample looks only for its symbols. */
const MAX_LISTED_ITEMS = 1024;
const SAMPLE_OBJECTS = 256;
/** A sample follows this many of one object's values, so that one long list does not use it up. */
const SAMPLE_VALUES = 32;
const REMEDY = 'give it a codec, list it in constants if it never changes, or set snapshots: false';

function hiddenPart(object: object, isSample: boolean): string | undefined {
  const isView = ArrayBuffer.isView(object);
  const isList = Array.isArray(object) || isView;
  const holdsNoFields = isList || object instanceof Map || object instanceof Set;
  const isTable = tableParts(object) !== undefined;
  const isLong = (isView || (isList && isSample)) && (object as unknown[]).length > MAX_LISTED_ITEMS;
  for (const key of isLong ? Object.getOwnPropertySymbols(object) : Reflect.ownKeys(object)) {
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

/** The path to an object from the first of these named values that reaches it. */
function pathFrom(roots: readonly [name: string, value: unknown][], object: object): string {
  for (const [name, root] of roots) {
    const path = pathTo({ root }, object);
    if (path) return name + path.slice('root'.length);
  }
  return 'state';
}

/** Looks through a state for what a snapshot would lose. Of a codec's object, it looks at what `save` returns. */
export class StateAudit {
  private readonly setup: ReadonlySet<object>;
  private samples = 0;

  constructor(private readonly scope: Scope) {
    this.setup = new Set(scope.setup);
  }

  /** Looks at every object, and throws `bad-state` at the first loss. */
  assertWhole(state: unknown): void {
    const fault = this.search(state, false);
    if (fault) throw new LockstepError('bad-state', fault);
  }

  /** Looks at a bounded number of objects, other ones each time, and describes the first loss. */
  sample(state: unknown): string | undefined {
    this.samples++;
    return this.search(state, true);
  }

  private search(state: unknown, isSample: boolean): string | undefined {
    const { constants, codecs } = this.scope;
    const found = new Set<object>(isObject(state) ? [state] : []);
    const roots: [name: string, value: unknown][] = [['state', state]];
    // Saving a physics world costs as much as a turn, so only samples 1, 2, 4, 8 and so on do it.
    const callsCodecs = !isSample || (this.samples & (this.samples - 1)) === 0;
    for (const object of found) {
      if (this.setup.has(object) || constants?.names.has(object)) continue;
      const codec = codecs?.nameFor(object);
      if (codec !== undefined) {
        const saved = callsCodecs && codecs?.save(codec, object);
        roots.push([`codecs.${codec}.save()`, saved]);
        if (isObject(saved)) found.add(saved);
        continue;
      }
      const fault = hiddenPart(object, isSample);
      if (fault) return `${pathFrom(roots, object)}${fault}; ${REMEDY}`;
      if (isSample && found.size >= SAMPLE_OBJECTS) continue;
      const values = valuesOf(object);
      const stride = isSample ? Math.ceil(values.length / SAMPLE_VALUES) : 1;
      for (let at = this.samples % stride; at < values.length; at += stride) {
        const value = values[at];
        if (isObject(value)) found.add(value);
      }
    }
    return undefined;
  }
}
