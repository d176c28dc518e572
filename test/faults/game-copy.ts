// Turns a simulation's plain rules into a game that brings other people's code, in each way that a game can.
import assert from 'node:assert/strict';
import { defineGame } from 'lockstep-rts';
import type { Game } from '../../sim/game.ts';
import type { Random } from '../../sim/numbers/random.ts';

export type Variant = ReturnType<typeof drawVariant>;

export function drawVariant(random: Random) {
  return {
    hashing: random.pick(['state', 'state', 'digest', 'digest without snapshots']),
    prepares: random.chance(0.25),
  };
}

export const MAX_STEP_MS = 4;

const KINDS = [{ speed: 1 }, { speed: 2 }];

/** Like a physics world, it hides its contents and must be freed exactly once. */
class Body {
  #id: number;
  timesFreed = 0;

  constructor(id: number) {
    this.#id = id;
  }

  get id() {
    assert.equal(this.timesFreed, 0, 'a body was used after it was disposed of');
    return this.#id;
  }
}

/** One program's own copy of the game and its library, so that what it leaks or frees twice is its own. */
export class GameCopy {
  readonly game: Game;
  private readonly bodies: Body[] = [];
  private readonly library = { nextId: 0 };
  private readonly pageNextId: number;

  /** `rules.digest` is used only where the variant has a digest. */
  constructor(
    { digest, ...rules },
    private readonly variant: Variant,
    private readonly machine,
    private readonly random: Random,
  ) {
    this.game = defineGame({
      ...rules,
      ...(variant.hashing !== 'state' && this.withLibrary(rules, digest)),
      ...(variant.hashing === 'digest without snapshots' && { snapshots: false }),
      ...(variant.prepares && { prepare: () => assert.fail('the simulation prepares on virtual time') }),
    });
    // The page uses the library too, each program differently.
    this.library.nextId = this.pageNextId = random.int(0, 1000);
  }

  /** For `startPeer`. It is no real promise, so that the clock can run without awaiting. */
  preparing(durationMs: number) {
    const then = (resolve) => this.machine.after(durationMs, () => resolve({ value: { map: 'plains' } }));
    return this.variant.prepares ? () => ({ then }) : undefined;
  }

  /** Call it once the program has disposed of its match, or has failed to get one. */
  checkDisposed(name: string) {
    for (const { timesFreed } of this.bodies)
      assert.equal(timesFreed, 1, `${name} disposed of a codec's object ${timesFreed} times`);
    assert.equal(this.library.nextId, this.pageNextId, `the match changed the module state of ${name}`);
  }

  private newBody(id: number) {
    const body = new Body(id);
    this.bodies.push(body);
    return body;
  }

  private withLibrary(rules, digest) {
    const { library, machine } = this;
    // Turns that take time make a peer run a log in several slices, between which faults can strike.
    const stepMs = this.random.pick([0, 0, MAX_STEP_MS]);
    return {
      constants: { KINDS },
      codecs: {
        body: {
          type: Body,
          save: (body) => body.id,
          load: (id) => this.newBody(id),
          dispose: (body) => body.timesFreed++,
        },
      },
      moduleState: { save: () => library.nextId, load: (nextId) => Object.assign(library, { nextId }) },
      digest: (state) => [digest(state), state.body.id, state.kind.speed],
      cache: () => this.newBody(library.nextId++),
      init: (context) => ({ ...rules.init(context), body: this.newBody(library.nextId++), kind: KINDS[0] }),
      step: (state, context) => {
        assert.ok(KINDS.includes(state.kind), 'a constant has lost its identity');
        assert.ok(state.body.id + 1 === library.nextId && context.cache.id >= 0, 'the module state is wrong');
        rules.step(state, context);
        if (stepMs > 0) machine.spend(stepMs);
        if (context.commands.length === 0) return;
        state.body.timesFreed++;
        state.body = this.newBody(library.nextId++);
        state.kind = KINDS[state.body.id % KINDS.length];
      },
    };
  }
}
