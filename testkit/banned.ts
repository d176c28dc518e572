/** A call that rules must not make. `checkDeterminism` and the lint preset share this list. */
export interface BannedCall {
  readonly kind: 'random' | 'clock' | 'locale' | 'host-math' | 'async';
  /** Where it is found from the global object, such as `Math.sin`. */
  readonly name: string;
  readonly advice: string;
}

const calls = (kind: BannedCall['kind'], holder: string, names: string, advice: string): BannedCall[] =>
  names.split(' ').map((name) => ({ kind, name: holder + name, advice: advice.replaceAll('@', name) }));

export const USE_RANDOM =
  'Use the random that init and step are given: random.float(), random.int(min, max).';
export const USE_TURN = "Count time in turns: use step's turn and setup.turnMs.";
export const USE_NO_LOCALE = 'Compare texts with < and >, and leave formatting to the renderer.';
const USE_NO_TIMER = 'Finish within step: keep the turn on which it is due in the state.';
const DIFFERS = 'Its last bits differ between engines.';
export const USE_POW = `${DIFFERS} Use math.pow, or multiply.`;
export const ORDER_FULLY =
  'Engines then sort differently. Return a negative number, a positive one, or 0 for a tie: a.hp - b.hp. To shuffle, use random.shuffle.';

export const BANNED_CALLS: readonly BannedCall[] = [
  ...calls('random', 'Math.', 'random', USE_RANDOM),
  ...calls('random', 'crypto.', 'getRandomValues randomUUID', USE_RANDOM),
  ...calls(
    'clock',
    '',
    'Date.now performance.now process.hrtime.bigint process.hrtime process.uptime',
    USE_TURN,
  ),
  ...calls(
    'async',
    '',
    'setTimeout setInterval setImmediate queueMicrotask requestAnimationFrame',
    USE_NO_TIMER,
  ),
  ...calls('host-math', 'Math.', 'sin cos atan2', `${DIFFERS} Use fx.@, or math.@ for floats.`),
  ...calls('host-math', 'Math.', 'tan asin acos atan hypot exp log pow', `${DIFFERS} Use math.@.`),
  ...calls('host-math', 'Math.', 'cbrt log2 log10 log1p expm1', `${DIFFERS} Use math.@.`),
  ...calls('host-math', 'Math.', 'sinh cosh tanh asinh acosh atanh', `${DIFFERS} Use math.@.`),
  ...calls('locale', 'String.prototype.', 'localeCompare toLocaleLowerCase toLocaleUpperCase', USE_NO_LOCALE),
  ...['Number', 'BigInt', 'Array', 'Date'].flatMap((type) =>
    calls('locale', `${type}.prototype.`, 'toLocaleString', USE_NO_LOCALE),
  ),
  ...calls('locale', 'Date.prototype.', 'toLocaleDateString toLocaleTimeString getTimezoneOffset', USE_TURN),
  ...calls('locale', 'Date.prototype.', 'getFullYear getMonth getDate getDay getHours getMinutes', USE_TURN),
  ...calls('locale', 'Date.prototype.', 'setFullYear setMonth setDate setHours setMinutes', USE_TURN),
  ...calls('locale', 'Date.prototype.', 'toString toDateString toTimeString', USE_TURN),
  ...calls('locale', 'Intl.', 'Collator.prototype.compare NumberFormat.prototype.format', USE_NO_LOCALE),
  ...calls('locale', 'Intl.', 'Collator NumberFormat DateTimeFormat PluralRules ListFormat', USE_NO_LOCALE),
  ...calls('locale', 'Intl.', 'RelativeTimeFormat DisplayNames Segmenter', USE_NO_LOCALE),
];
