import { wholeHashTurns } from '../libraries/traits.ts';
import type { TurnTimes } from '../turn-timer.ts';
import type { PathCost } from './path-costs.ts';

/** What a profile measured. */
export interface Costs {
  /** How many turns ran, and how long the game's turns are. */
  readonly turns: number;
  readonly turnMs: number;
  readonly meanMs: TurnTimes;
  readonly medianMs: TurnTimes;
  readonly slowest: { readonly turn: number; readonly ms: number };
  /** Absent in a game with `snapshots: false`. */
  readonly state?: PathCost;
  readonly digest?: PathCost;
}

/** One thing that would make a game cheaper. */
export interface Remedy {
  readonly kind:
    | 'rules'
    | 'constants'
    | 'trim'
    | 'in-place'
    | 'table'
    | 'digest'
    | 'typed-digest'
    | 'no-snapshots';
  readonly path?: string;
  readonly text: string;
}

/** The rules are worth tuning from this share of a turn's length, and the engine's work from that one. */
const SLOW_RULES = 0.1;
const SLOW_ENGINE = 0.01;
/** Rules that are slow on some turns only show in the mean. A busy machine raises that too, so it must be higher. */
const SLOW_MEAN_RULES = 0.25;
/** A remedy must be for at least this share of what a turn costs, and a path for this share of the whole. */
const WORTHWHILE = 0.2;
/** Half a frame at 60 Hz. With a digest, a whole snapshot that takes longer shows as a regular stutter. */
const STUTTER_MS = 8;
/** A late joiner waits for about a second for this much. */
const LARGE_BYTES = 1_000_000;
const MANY = 1000;

const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

export const totalOf = (times: TurnTimes): number => Object.values(times).reduce((sum, ms) => sum + ms);

/** Remedies that change how the data at and below a path is kept. */
function layoutRemedies(cost: PathCost, isHeavy: (cost: PathCost) => boolean): Remedy[] {
  const { path, objects, ownObjects, items, firstItems } = cost;
  // The layout of what a codec saves is its library's.
  if (!isHeavy(cost) || cost.codec !== undefined) return [];
  if (cost.isUnchanged && objects > 0 && path !== 'state') {
    const text = `${path} was the same on every turn sampled. If the rules never write to it, put it in constants or return it from prepare: the state may still point into it, and it costs nothing to hash or send.`;
    return [{ kind: 'constants', path, text }];
  }
  const remedies: Remedy[] = [];
  if (items >= MANY && items > 2 * firstItems) {
    const text = `${path} grew from ${count(firstItems)} to ${count(items)} items. Remove those that the rules no longer read, and emit what only the page needs as effects.`;
    remedies.push({ kind: 'trim', path, text });
  }
  if (ownObjects >= MANY && cost.isReplaced) {
    const text = `${path} has ${count(ownObjects)} objects, and most are new each turn. Change them in place: a new object costs several times as much to encode.`;
    remedies.push({ kind: 'in-place', path, text });
  } else if (ownObjects >= MANY) {
    const text = `${path} has ${count(ownObjects)} objects, which are encoded one by one. A Table or typed arrays are copied whole, in a fraction of the time.`;
    remedies.push({ kind: 'table', path, text });
  }
  return [...remedies, ...cost.children.flatMap((child) => layoutRemedies(child, isHeavy))];
}

function slowCodec(cost: PathCost, leastMs: number): PathCost | undefined {
  if (cost.ms < leastMs) return undefined;
  return cost.codec !== undefined
    ? cost
    : cost.children.map((each) => slowCodec(each, leastMs)).find(Boolean);
}

function digestRemedy(state: PathCost, turnMs: number): Remedy {
  const saved = slowCodec(state, WORTHWHILE * state.ms);
  const cause = saved ? `codecs.${saved.codec} saves ${saved.path}` : 'The whole state is encoded';
  const text = `${cause} on every turn. Give the game a digest of what changes often, and that happens on one turn in ${wholeHashTurns(turnMs)}.`;
  return { kind: 'digest', ...(saved && { path: saved.path }), text };
}

function slowDigestRemedy({ objects }: PathCost): Remedy {
  const advice = 'Fill one reused typed array with the few values that change often.';
  const cause = objects >= MANY ? `The digest has ${count(objects)} objects.` : 'The digest is slow to make.';
  return { kind: 'typed-digest', path: 'digest', text: `${cause} ${advice}` };
}

/**
 * The remedies that fit, the engine's first. There are none for a game that is cheap enough as it is. They go by
 * the medians, since another program that takes the processor for a moment can multiply a small mean.
 */
export function remediesFor({ turnMs, meanMs, medianMs, state, digest }: Costs): Remedy[] {
  const isSlow = (ms: number, share: number): boolean =>
    ms >= share * turnMs && ms >= WORTHWHILE * totalOf(medianMs);
  const remedies: Remedy[] = [];
  if (state) {
    const isStateSlow = digest
      ? state.ms >= STUTTER_MS
      : isSlow(medianMs.snapshot + medianMs.hash, SLOW_ENGINE);
    const isHeavy = ({ ms, bytes }: PathCost): boolean =>
      (isStateSlow && ms >= WORTHWHILE * state.ms) ||
      ((isStateSlow || state.bytes >= LARGE_BYTES) && bytes >= WORTHWHILE * state.bytes);
    remedies.push(...layoutRemedies(state, isHeavy));
    if (isStateSlow && !digest) remedies.push(digestRemedy(state, turnMs));
    if (isStateSlow && digest) {
      const text = `The whole state is still encoded on one turn in ${wholeHashTurns(turnMs)}, which may show as a stutter. With snapshots: false it never is, but joining late and seeking then run the log from turn 0.`;
      remedies.push({ kind: 'no-snapshots', text });
    }
  }
  if (digest && isSlow(medianMs.digest, SLOW_ENGINE)) remedies.push(slowDigestRemedy(digest));
  if (isSlow(medianMs.rules, SLOW_RULES) || isSlow(meanMs.rules, SLOW_MEAN_RULES)) {
    const share = Math.round((100 * meanMs.rules) / turnMs);
    const text = `The rules take ${share}% of a turn's length, which no setting of the engine changes. Find the slow function with a CPU profiler, and keep what can be worked out again in the cache.`;
    remedies.push({ kind: 'rules', text });
  }
  return remedies;
}
