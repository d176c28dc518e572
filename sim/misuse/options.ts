// Catches in plain JavaScript what the types would catch in TypeScript. A slip that a program could run with in
// release 1 gets a warning. One that made it fail, at once or later, throws.
import { LockstepError } from '../errors.ts';
import { isObject, show } from '../state/walk.ts';
import { withNearestName } from './nearest-name.ts';
import { warn } from './warn.ts';

type Test = (value: unknown) => unknown;

/** What an option's value must be, unless it is `undefined`. */
export interface Rule {
  /** Completes "it must be". */
  readonly expected: string;
  readonly fits: Test;
  /** Which other values work all the same. Of these, `null` counts as absent, and the rest get a warning. */
  readonly works?: Test;
}

/** A rule for each key of a type. */
export type Rules<Options> = { readonly [Name in keyof Required<Options>]: Rule };

export const always: Test = () => true;
export const ifNull: Test = (value) => value === null;
export const ifFalsy: Test = (value) => !value;
export const hasMethod =
  (name: string): Test =>
  (value) =>
    typeof (value as Record<string, unknown> | null)?.[name] === 'function';

export const ofType = (type: 'boolean' | 'function' | 'number' | 'string', works?: Test): Rule => ({
  expected: `a ${type}`,
  fits: (value) => typeof value === type,
  works,
});
export const listOf = (items: string, works?: Test): Rule => ({
  expected: `a list of ${items}`,
  fits: Array.isArray,
  works: (value) => hasMethod('map')(value) || works?.(value),
});

/** Any value will do, or the code that reads it throws an error that names it. */
export const ANY: Rule = { expected: '', fits: always };
export const FLAG = ofType('boolean', always);
export const CALLBACK = ofType('function', ifNull);
export const REFEREE_RULE: Rule = {
  expected: 'what referee(game) returns',
  fits: hasMethod('forRoom'),
  works: ifNull,
};
export const REFEREES_RULE: Rule = {
  expected: 'what referee(game) returns, or a list of one or more',
  fits: (value) => (Array.isArray(value) && value.length > 0 ? value : [value]).every(hasMethod('forRoom')),
  works: ifNull,
};
export const OBJECT: Rule = {
  expected: 'an object',
  fits: (value) => isObject(value) && !Array.isArray(value),
};

/** Only the type of a text is shown, since it may be a secret. */
const described = (value: unknown): string => (typeof value === 'string' ? 'a string' : show(value));

/**
 * Throws for a value that cannot work, and prints one warning for all other slips. Returns whether there was one.
 * The types make sure that `rules` names every key of `Options`.
 */
export function checkOptions<Options extends object>(
  entry: string,
  given: Options,
  rules: NoInfer<Rules<Options>>,
  { code = 'bad-argument', isSilent = false } = {},
): boolean {
  const slips: string[] = [];
  const check = (name: string, value: unknown, { expected, fits, works }: Rule): void => {
    if (fits(value)) return;
    const slip = `${name} must be ${expected}, not ${described(value)}`;
    if (!works?.(value)) throw new LockstepError(code, `${entry}: ${slip}`);
    if (value !== null) slips.push(slip);
  };
  check('its options', given, { ...OBJECT, works: (value) => value !== null && value !== undefined });
  const known = Object.keys(rules);
  for (const name of slips.length > 0 ? [] : Object.keys(given))
    if (!known.includes(name)) slips.push(`there is no option ${withNearestName(name, known)}`);
  for (const name of known as (keyof Options & string)[])
    if (given[name] !== undefined) check(name, given[name], rules[name]);
  if (slips.length > 0 && !isSilent) warn(`${entry}: ${slips.join('; ')}`);
  return slips.length > 0;
}
