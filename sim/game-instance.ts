import type { Command } from './commands/field.ts';
import { LockstepError, messageOf } from './errors.ts';
import type { Departure, Game, Setup } from './game.ts';
import { withMatchGlobals } from './libraries/match-globals.ts';
import { copyOfModuleState, initialModuleState, withModuleState } from './libraries/module-state.ts';
import { createRandom, type RandomGenerator } from './numbers/random.ts';
import { isObject } from './state/walk.ts';

/** What the rules see of one sealed turn. Leavers go first, then joiners come. */
export interface TurnInput {
  readonly commands: readonly Command[];
  readonly joined: readonly number[];
  readonly left: readonly Departure[];
}

export type Ended = { result: unknown } | undefined;

/** An arrow function may return anything by accident, but these two would leave the game silently wrong. */
function refuseReturned(returned: object, state: unknown): void {
  if (returned instanceof Promise) throw new Error('step returns a promise; it cannot be async');
  if (!Array.isArray(returned) && isObject(state) && `${Object.keys(returned)}` === `${Object.keys(state)}`) {
    throw new Error('step returns a new state; it must change the one that it is given');
  }
}

/** Calls a game's rules, and holds all that they can change. It knows nothing of snapshots or hashes. */
export class GameInstance {
  state: unknown;
  turn = 0;
  present: readonly number[];
  ended: Ended;
  moduleState: unknown;
  cache: { readonly value: unknown } | undefined;
  readonly random: RandomGenerator;
  private effects: unknown[] = [];

  constructor(
    private readonly game: Game,
    private readonly setup: Setup,
    private readonly onCache: (cache: unknown) => void,
  ) {
    this.random = createRandom(setup.seed);
    this.present = setup.players.filter((seat) => !setup.vacant.includes(seat));
    this.moduleState = game.moduleState && initialModuleState(game.moduleState);
  }

  init(): void {
    try {
      this.state = this.inRules(() => this.game.init({ ...this.setup, random: this.random }));
    } catch (cause) {
      throw new LockstepError('step-failed', `init threw: ${messageOf(cause)}`, { cause });
    }
  }

  /** Runs the next turn, and returns its effects. The rules may keep the input's arrays. */
  step({ commands, joined, left }: TurnInput): readonly unknown[] {
    const { game, setup, random, emit, end } = this;
    const turn = ++this.turn;
    if (joined.length + left.length > 0) {
      const stays = (seat: number) =>
        this.present.includes(seat) && !left.some(({ player }) => player === seat);
      this.present = setup.players.filter((seat) => stays(seat) || joined.includes(seat));
    }
    this.effects = [];
    try {
      this.cache ??= this.makeCache();
      // A copy, so that state which keeps it is the same whether or not it was restored in between.
      const present = this.present.slice();
      const cache = this.cache.value;
      const context = { turn, commands, random, setup, cache, present, joined, left, emit, end };
      const returned: unknown = this.inRules(() => game.step(this.state, context));
      if (isObject(returned) && returned !== this.state) refuseReturned(returned, this.state);
    } catch (cause) {
      throw new LockstepError('step-failed', `step threw on turn ${turn}: ${messageOf(cause)}`, { cause });
    }
    return this.effects;
  }

  /**
   * Runs game code that only some peers run, such as a codec or the making of a cache. It sees the match's
   * module state, but a new value that it leaves there is dropped, and it cannot draw from the match's generator.
   */
  besideRules<Result>(job: () => Result, value = this.moduleState): Result {
    const { moduleState } = this.game;
    return moduleState ? withModuleState(moduleState, value, job) : job();
  }

  /** Runs game code that changes the match. */
  inRules<Result>(job: () => Result): Result {
    const { patchGlobals, moduleState } = this.game;
    const patched = patchGlobals ? () => withMatchGlobals(this.globals, job) : job;
    return moduleState
      ? withModuleState(moduleState, this.moduleState, patched, this.keepModuleState)
      : patched();
  }

  private makeCache(): { value: unknown } {
    const { game } = this;
    // Peers make their caches on different turns, so a change that this makes in place must not reach the match.
    const moduleState = game.cache && game.moduleState && copyOfModuleState(this.moduleState);
    const value = this.besideRules(() => game.cache?.(this.setup), moduleState);
    this.onCache(value);
    return { value };
  }

  private readonly globals = {
    random: (): number => this.random.float(),
    nowMs: (): number => this.turn * this.setup.turnMs,
  };

  private readonly keepModuleState = (value: unknown): void => {
    this.moduleState = value;
  };

  private readonly emit = (effect: unknown): void => {
    this.effects.push(effect);
  };

  private readonly end = (result?: unknown): void => {
    this.ended ??= { result };
  };
}
