// The layout of the bytes that are hashed each turn. It is format; docs/replay-format.md describes it.
import { malformed } from './bytes.ts';
import type { Setup } from './game.ts';
import type { Ended, GameInstance } from './game-instance.ts';
import type { Fingerprints } from './libraries/constants.ts';
import { Decoder } from './state/decode.ts';
import { type Difference, diffValues, MAX_DIFFERENCES } from './state/diff.ts';
import { ARRAY, type Scope } from './state/format.ts';
import { isObject } from './state/walk.ts';

/** The last item of the list, which a game that needs none of it does not have. */
export interface Extras {
  readonly moduleState?: unknown;
  /** Of the constants and of what `prepare` loaded, in a game that has `prepare`. */
  readonly loaded?: Fingerprints;
  /** With a digest there is no state, and the bytes cannot be restored. */
  readonly digest?: unknown;
}

export interface Snapshot extends Extras {
  readonly turn: number;
  readonly present: readonly number[];
  readonly ended: Ended;
  readonly state: unknown;
  readonly random: readonly number[];
}

const RANDOM_AT = 4;
const EXTRAS_AT = 8;

const isTurn = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** Fills the list that is encoded. The caller reuses it, since the encoder is faster on objects that it knows. */
export function fillRoot(root: unknown[], instance: GameInstance, state: unknown, extras?: Extras): void {
  const random = instance.random.save();
  root[0] = instance.turn;
  root[1] = instance.present;
  root[2] = instance.ended;
  root[3] = state;
  for (let index = 0; index < random.length; index++) root[RANDOM_AT + index] = random[index];
  if (extras) root[EXTRAS_AT] = extras;
}

/** Throws `malformed` unless this decoded value is such a list. */
export function snapshotFrom(root: unknown, setup: Setup): Snapshot {
  const list: unknown[] = Array.isArray(root) && [EXTRAS_AT, EXTRAS_AT + 1].includes(root.length) ? root : [];
  const [turn, present, ended, state] = list;
  const extras = list[EXTRAS_AT] ?? {};
  const isSeated =
    Array.isArray(present) &&
    [...present].every((seat, at) => setup.players.includes(seat) && (at === 0 || seat > present[at - 1]));
  if (!isTurn(turn) || !isSeated || !(ended === undefined || isObject(ended)) || !isObject(extras))
    throw malformed('the bytes are not a snapshot of this match');
  const random = [...list.slice(RANDOM_AT, EXTRAS_AT)] as number[];
  return { ...extras, turn, present, ended: ended as Ended, state, random };
}

/** The turn of a snapshot, without reading the rest. */
export function snapshotTurn(bytes: Uint8Array): number {
  const decoder = new Decoder(bytes);
  const turn = decoder.byte() === ARRAY && decoder.uint() > 0 && decoder.value();
  if (!isTurn(turn)) throw malformed('the bytes are not a snapshot');
  return turn;
}

/** Where two snapshots differ, likely causes first. What is not part of the state is named in parentheses. */
export function diffSnapshots(pair: readonly Uint8Array[], setup: Setup, scope: Scope): Difference[] {
  const both = pair.map((bytes) => snapshotFrom(new Decoder(bytes, scope).all(), setup));
  const compare = (part: (snapshot: Snapshot) => unknown): Difference[] =>
    diffValues(part(both[0]), part(both[1]), MAX_DIFFERENCES, scope.setup, scope.constants?.names);
  const inParentheses = (each: Difference): Difference => ({
    ...each,
    path: each.path.replace(/^\w+/, '($&)'),
  });
  // The turn on which a game ends is hashed whole, so one side may have a state where the other has a digest.
  const isLike = 'digest' in both[0] === 'digest' in both[1];
  const inState = isLike ? compare(({ state }) => state) : [];
  const beside = compare(({ turn, present, random, ended, state, moduleState, digest }) => ({
    digest: isLike && digest,
    turn,
    present: present.join(),
    random: random.join(),
    ending: ended,
    moduleState,
    // The state comes along only to show whether the result shares objects with it.
    state: isLike && inState.length === 0 && ended ? state : undefined,
  }));
  const inLoaded = compare(({ loaded }) => ({ loaded }));
  const inDigest = beside.filter(({ path }) => path.startsWith('digest'));
  const rest = beside.filter((each) => !inDigest.includes(each));
  return [...inLoaded.map(inParentheses), ...inState, ...[...inDigest, ...rest].map(inParentheses)];
}
