import { malformed } from './bytes.ts';
import type { Command } from './commands/field.ts';
import { LockstepError, messageOf } from './errors.ts';
import type { Departure, Game, Setup } from './game.ts';
import { checksumOfHash, digestOf, hashOfDigest } from './hash.ts';
import { createRandom } from './numbers/random.ts';
import { type SetupSpec, setupOf } from './spec.ts';
import { Decoder } from './state/decode.ts';
import { type Difference, diffValues, MAX_DIFFERENCES } from './state/diff.ts';
import { Encoder } from './state/encode.ts';
import { ARRAY, type Scope } from './state/format.ts';
import { isObject, objectsIn } from './state/walk.ts';

export { type SetupSpec, specFor } from './spec.ts';

/** What the rules see of one sealed turn. Leavers go first, then joiners come. */
export interface TurnInput {
  readonly commands: readonly Command[];
  readonly joined: readonly number[];
  readonly left: readonly Departure[];
}

type Ended = { result: unknown } | undefined;

/** A snapshot is this list, encoded like any other value. */
type Snapshot = [turn: number, present: readonly number[], ended: Ended, state: unknown, ...random: number[]];

const isTurn = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** The turn of a snapshot, without reading the rest. */
export function snapshotTurn(bytes: Uint8Array): number {
  const decoder = new Decoder(bytes);
  const turn = decoder.byte() === ARRAY && decoder.uint() > 0 && decoder.value();
  if (!isTurn(turn)) throw malformed('the bytes are not a snapshot');
  return turn;
}

/** An arrow function may return anything by accident, but these two would leave the game silently wrong. */
function refuseReturned(returned: object, state: unknown): void {
  if (returned instanceof Promise) throw new Error('step returns a promise; it cannot be async');
  if (!Array.isArray(returned) && isObject(state) && `${Object.keys(returned)}` === `${Object.keys(state)}`) {
    throw new Error('step returns a new state; it must change the one that it is given');
  }
}

/** One running copy of a game. Live play, replays, prediction, the referee and checks all use it. */
export class World {
  readonly setup: Setup;
  state: unknown;
  turn = 0;
  present: readonly number[];
  ended: Ended;
  /** The snapshot as of the last `takeSnapshot`. The next one reuses its memory. */
  bytes: Uint8Array = new Uint8Array(0);
  /** The low 32 bits of `hash`. */
  checksum = 0;
  private digest = 0n;
  private readonly random: ReturnType<typeof createRandom>;
  private readonly scope: Scope;
  private readonly encoder: Encoder;
  private readonly root: unknown[] = [];
  private cache: { readonly value: unknown } | undefined;
  private effects: unknown[] = [];

  /** With a snapshot, `init` does not run. */
  constructor(
    readonly game: Game,
    readonly spec: SetupSpec,
    snapshot?: Uint8Array,
  ) {
    const setup = setupOf(game, spec);
    this.setup = setup;
    this.scope = { classes: game.classes ?? {}, setup: [...objectsIn(setup)] };
    this.encoder = new Encoder(this.scope);
    this.random = createRandom(spec.seed);
    this.present = setup.players.filter((seat) => !setup.vacant.includes(seat));
    if (snapshot) this.restore(snapshot);
    else {
      try {
        this.state = game.init({ ...setup, random: this.random });
      } catch (cause) {
        throw new LockstepError('step-failed', `init threw: ${messageOf(cause)}`, { cause });
      }
    }
  }

  /** XXH64 of `bytes`, as 16 hex digits. */
  get hash(): string {
    return hashOfDigest(this.digest);
  }

  /** Runs the next turn, without hashing it, and returns its effects. The rules may keep the input's arrays. */
  step({ commands, joined, left }: TurnInput): readonly unknown[] {
    if (this.ended) throw new LockstepError('ended', `the match ended on turn ${this.turn}`);
    const { setup, random, emit, end } = this;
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
      const returned: unknown = this.game.step(this.state, context);
      if (isObject(returned) && returned !== this.state) refuseReturned(returned, this.state);
    } catch (cause) {
      throw new LockstepError('step-failed', `step threw on turn ${turn}: ${messageOf(cause)}`, { cause });
    }
    return this.effects;
  }

  /** Encodes and hashes the world as it is now. State that cannot be saved throws `bad-state`. */
  takeSnapshot(): void {
    const { root, state, ended } = this;
    const random = this.random.save();
    root[0] = this.turn;
    root[1] = this.present;
    root[2] = ended;
    root[3] = state;
    for (let index = 0; index < random.length; index++) root[4 + index] = random[index];
    try {
      this.bytes = this.encoder.encode(root, { state, result: ended?.result });
    } catch (cause) {
      throw new LockstepError('bad-state', `turn ${this.turn}: ${messageOf(cause)}`, { cause });
    }
    this.digest = digestOf(this.bytes);
    this.checksum = checksumOfHash(this.digest);
  }

  /**
   * Bad bytes throw `malformed` and change nothing. `bytes` and `hash` stay as they were until
   * `takeSnapshot`.
   */
  restore(snapshot: Uint8Array, { keepCache = false } = {}): void {
    const [turn, present, ended, state, ...random] = this.read(snapshot);
    if (!random.every(Number.isFinite)) throw malformed('the saved random generator is damaged');
    this.random.load(random);
    this.turn = turn;
    this.present = [...present];
    this.ended = ended;
    this.state = state;
    if (!keepCache) this.dropCache();
  }

  dropCache(): void {
    this.cache = undefined;
  }

  /** Where two snapshots differ: the state first, then what the engine keeps, in parentheses. */
  diff(ours: Uint8Array, theirs: Uint8Array): Difference[] {
    const compare = (pair: unknown[]) => diffValues(pair[0], pair[1], MAX_DIFFERENCES, this.scope.setup);
    const both = [this.read(ours), this.read(theirs)];
    const inState = compare(both.map((snapshot) => snapshot[3]));
    // The state comes along only to show whether the result shares objects with it.
    const rest = both.map(([turn, present, ending, state, ...random]) => ({
      turn,
      present: present.join(),
      random: random.join(),
      ending,
      state: inState.length === 0 && ending ? state : undefined,
    }));
    const beside = compare(rest).map((each) => ({ ...each, path: each.path.replace(/^\w+/, '($&)') }));
    return [...inState, ...beside];
  }

  private read(snapshot: Uint8Array): Snapshot {
    const root = new Decoder(snapshot, this.scope).all();
    const [turn, present, ended] =
      Array.isArray(root) && root.length === 4 + this.random.save().length ? root : [];
    const seated =
      Array.isArray(present) &&
      [...present].every(
        (seat, at) => this.setup.players.includes(seat) && (at === 0 || seat > present[at - 1]),
      );
    if (isTurn(turn) && seated && (ended === undefined || isObject(ended))) return root as Snapshot;
    throw malformed('the bytes are not a snapshot of this match');
  }

  private makeCache(): { value: unknown } {
    const value = this.game.cache?.(this.setup);
    if (isObject(value)) this.encoder.setCache(objectsIn(value));
    return { value };
  }

  private readonly emit = (effect: unknown): void => {
    this.effects.push(effect);
  };

  private readonly end = (result?: unknown): void => {
    this.ended ??= { result };
  };
}
