import { LockstepError, messageOf } from '../errors.ts';
import type { Game, Setup } from '../game.ts';
import type { GameInstance } from '../game-instance.ts';
import type { Extras } from '../snapshot.ts';
import { type SetupSpec, setupOf } from '../spec.ts';
import type { Scope } from '../state/format.ts';
import { isObject, objectsIn } from '../state/walk.ts';
import { Codecs } from './codecs.ts';
import { Constants, differingConstant, type Fingerprints } from './constants.ts';
import { assertLibraryKeys } from './game-keys.ts';
import { preparationFor } from './prepare.ts';
import { wholeHashTurns } from './traits.ts';

/** What one world needs of the keys by which a game brings other people's code: constants, codecs and the rest. */
export class Libraries {
  /** With `prepared`, in a game that has `prepare`. */
  readonly setup: Setup;
  readonly scope: Scope;
  /** What `prepare` returned counts as a constant, named `prepared`. */
  readonly constants: Constants | undefined;
  readonly codecs: Codecs | undefined;
  private readonly loaded: Fingerprints | undefined;

  constructor(
    private readonly game: Game,
    spec: SetupSpec,
  ) {
    assertLibraryKeys(game);
    const setup = setupOf(game, spec);
    const added = game.prepare && { prepared: (spec.preparation ?? preparationFor(game, setup)).value };
    this.setup = added ? Object.freeze({ ...setup, ...added }) : setup;
    this.constants = (game.constants ?? added) && new Constants({ ...game.constants, ...added });
    this.codecs = game.codecs && new Codecs(game.codecs);
    this.loaded = added && this.constants?.fingerprints();
    // The first object is the setup itself, which must be the one that the rules are given.
    const setupObjects = [this.setup, ...[...objectsIn(setup)].slice(1)];
    this.scope = {
      use: 'state',
      classes: game.classes ?? {},
      setup: setupObjects,
      constants: this.constants,
      codecs: this.codecs,
    };
  }

  /** Whether this turn's hash is that of the whole state, and not of the digest. */
  isHashedWhole({ turn, ended }: GameInstance): boolean {
    const { digest, snapshots } = this.game;
    if (!digest) return true;
    return snapshots !== false && (ended !== undefined || turn % wholeHashTurns(this.setup.turnMs) === 0);
  }

  digestOf(state: unknown): unknown {
    let digest: unknown;
    try {
      digest = this.game.digest?.(state);
    } catch (cause) {
      throw new Error(`digest threw: ${messageOf(cause)}`, { cause });
    }
    if (digest === undefined) throw new Error('digest returns nothing; return the values to compare');
    return digest;
  }

  extrasOf({ moduleState }: GameInstance): Extras | undefined {
    const { loaded } = this;
    if (this.game.moduleState) return loaded ? { moduleState, loaded } : { moduleState };
    return loaded && { loaded };
  }

  /** Throws unless this program prepared the same things as the one that took a snapshot. */
  requireLoaded(theirs: unknown): void {
    const name = this.loaded && isObject(theirs) && differingConstant(this.loaded, theirs as Fingerprints);
    if (name)
      throw new LockstepError(
        'setup-mismatch',
        `this program loaded other things than the match did: ${name} differs`,
      );
  }

  /** Disposes of the codecs' objects in what an instance has let go of, unless it still holds them. */
  disposeDropped(instance: GameInstance, dropped: readonly unknown[]): void {
    this.disposeExcept(instance, dropped, [instance.state, instance.ended]);
  }

  dispose(instance: GameInstance): void {
    this.disposeExcept(instance, [instance.state, instance.ended, instance.cache], []);
  }

  private disposeExcept(instance: GameInstance, dropped: readonly unknown[], kept: readonly unknown[]): void {
    const { codecs } = this;
    if (!codecs) return;
    const owned = [...codecs.reachedBy(dropped)].filter((object) => !this.constants?.names.has(object));
    instance.besideRules(() => codecs.dispose(owned, [kept, this.setup.options]));
  }
}
