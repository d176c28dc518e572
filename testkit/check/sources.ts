// Stand-ins for the host's clocks and randomness. A reading is harmless if very different ones give the same match.
import type { MatchGlobals } from '../../sim/libraries/match-globals.ts';
import { createRandom } from '../../sim/numbers/random.ts';

/** `usual` is the same in every playing. `low` and `high` lie far to either side of it. A number picks one of `DAYS`. */
export type Bias = 'usual' | 'low' | 'high' | number;

/** A day in each month. Together they have every day of the week, and the usual dates of seasonal events. */
export const DAYS = [1, 14, 17, 1, 5, 21, 4, 10, 13, 31, 11, 25].map((day, month) =>
  Date.UTC(2031, month, day, 2 * month, 5 * month),
);

/** The three differ in every field of a date. The slow clocks still move, so that a wait for a deadline ends. */
const CLOCKS = {
  usual: { startMs: Date.UTC(2030, 0, 1), stepMs: 0.001 },
  low: { startMs: Date.UTC(2001, 5, 16, 13, 31, 17, 123), stepMs: 0.001 },
  high: { startMs: Date.UTC(2041, 10, 29, 22, 47, 53, 887), stepMs: 3_719_123.7 },
};
/** Only the first draws are extreme, since code may draw until it gets a number in some range. */
const EXTREME_DRAWS = 64;
const EXTREME_SHARE = 1e-4;

export function sourceOf(bias: Bias, name = ''): MatchGlobals {
  const { startMs, stepMs } =
    typeof bias === 'number' ? { ...CLOCKS.usual, startMs: DAYS[bias] } : CLOCKS[bias];
  const generator = createRandom(`${bias} ${name}`);
  let readings = 0;
  let draws = 0;
  return {
    nowMs: () => startMs + stepMs * readings++,
    random() {
      const drawn = generator.float();
      if (bias === 'usual' || draws++ >= EXTREME_DRAWS) return drawn;
      if (typeof bias === 'number') return draws === 1 ? (bias + drawn) / DAYS.length : drawn;
      return bias === 'low' ? drawn * EXTREME_SHARE : 1 - EXTREME_SHARE * (1 - drawn);
    },
  };
}

/** Keeps a time since the program's start small enough to have fractions of a millisecond. */
const uptimeMs = (source: MatchGlobals): number => source.nowMs() % 1e11;

function filled(
  source: MatchGlobals,
  view: ArrayBufferView | ArrayBuffer,
  from = 0,
  count = Infinity,
): unknown {
  const whole = ArrayBuffer.isView(view)
    ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
    : new Uint8Array(view);
  const bytes = whole.subarray(from, from + count);
  bytes.set(bytes.map(() => source.random() * 256));
  return view;
}

/** Node's functions hand their result to a callback, if they are given one. */
function answered(result: unknown, parameters: readonly unknown[]): unknown {
  const callback = parameters.at(-1);
  return typeof callback === 'function' ? queueMicrotask(() => callback(null, result)) : result;
}

type StandIn = (source: MatchGlobals, parameters: readonly unknown[]) => unknown;

/** By name, what a function of the host would return if it read `source`. */
export const STAND_INS: Readonly<Record<string, StandIn | undefined>> = {
  'Math.random': (source) => source.random(),
  'crypto.randomUUID': (source) =>
    'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replaceAll('x', () =>
      Math.floor(source.random() * 16).toString(16),
    ),
  'crypto.getRandomValues': (source, [view]) => filled(source, view as Uint8Array),
  'crypto.randomFillSync': (source, [view, ...range]) =>
    filled(source, view as Uint8Array, ...(range as number[])),
  'crypto.randomBytes': (source, given) => answered(filled(source, Buffer.alloc(given[0] as number)), given),
  'crypto.randomInt'(source, given) {
    const [end, start = 0] = given.filter((each) => typeof each === 'number').reverse();
    return answered(start + Math.floor(source.random() * (end - start)), given);
  },
  'performance.timeOrigin': (source) => source.nowMs(),
  'Date.now': (source) => Math.floor(source.nowMs()),
  'performance.now': uptimeMs,
  'process.uptime': (source) => uptimeMs(source) / 1000,
  'process.hrtime.bigint': (source) => BigInt(Math.floor(uptimeMs(source) * 1e6)),
  'process.hrtime'(source, [since = [0, 0]]) {
    const [seconds, nanoseconds] = since as number[];
    const elapsedMs = uptimeMs(source) - seconds * 1000 - nanoseconds / 1e6;
    return [Math.floor(elapsedMs / 1000), Math.floor((elapsedMs % 1000) * 1e6)];
  },
};
