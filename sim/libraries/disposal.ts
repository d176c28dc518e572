import type { GameInstance } from '../game-instance.ts';
import { MAX_OBJECTS, type Scope } from '../state/format.ts';
import { isObject, valuesOf } from '../state/walk.ts';
import type { Codecs } from './codecs.ts';

/**
 * Finds the codecs' objects that a world has let go of, and frees each once.
 *
 * It searches a state as a snapshot would: what a codec's object holds is what its `save` returns. The object's
 * own fields are never read, because a library's object often points at a registry of all the others, and those
 * belong to other matches or to the page.
 */
export class Disposal {
  private readonly setup: ReadonlySet<object>;
  /**
   * By cache, what was freed while that cache was kept, and it may still point at. Nothing is remembered for
   * longer, because a library with a pool hands a freed object out again.
   */
  private readonly freedBeside = new WeakMap<object, WeakSet<object>>();

  constructor(
    private readonly codecs: Codecs,
    private readonly scope: Scope,
    private readonly hasSnapshots: boolean,
  ) {
    this.setup = new Set(scope.setup);
  }

  /** The objects that `root` holds and that a codec must free. Constants and the setup outlive every state. */
  ownedBy(root: unknown, skipped?: WeakSet<object>): object[] {
    const { codecs } = this;
    const owned: object[] = [];
    const found = new Set<object>(isObject(root) ? [root] : []);
    for (const object of found) {
      if (skipped?.has(object) || this.setup.has(object) || this.scope.constants?.names.has(object)) continue;
      const codec = codecs.nameFor(object);
      if (codec !== undefined && codecs.canDispose(codec)) owned.push(object);
      // Codecs that save new objects of each other would otherwise keep this going for ever.
      if (found.size > MAX_OBJECTS) continue;
      for (const value of this.heldBy(object, codec)) if (isObject(value)) found.add(value);
    }
    return owned;
  }

  /** Frees what a replaced state owned and what a dropped cache holds, unless the `kept` state holds it too. */
  free(owned: readonly object[], cache: GameInstance['cache'], kept?: GameInstance): void {
    const dropped = new Set([...owned, ...this.ownedBy(cache, cache && this.freedBeside.get(cache))]);
    if (kept && dropped.size > 0)
      for (const object of this.ownedBy([kept.state, kept.ended])) dropped.delete(object);
    if (kept?.cache) {
      const freed = this.freedBeside.get(kept.cache) ?? new WeakSet();
      for (const object of dropped) freed.add(object);
      this.freedBeside.set(kept.cache, freed);
    }
    this.codecs.disposeAll(dropped);
  }

  private heldBy(object: object, codec: string | undefined): readonly unknown[] {
    if (codec === undefined) return valuesOf(object);
    if (this.hasSnapshots) return [this.codecs.partsOf(codec, object)];
    return this.codecs.canDispose(codec) ? [] : valuesOf(object);
  }
}
