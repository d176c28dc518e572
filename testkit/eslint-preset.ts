import { LockstepError } from '../sim/errors.ts';
import { BANNED_CALLS, USE_POW, USE_TURN } from './banned.ts';

/** One entry of an ESLint flat config. */
export interface LintConfig {
  name: string;
  files: string[];
  rules: Record<string, ['error', ...object[]]>;
}

const SOURCE_FILES = '**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}';
const USE_PLAIN_FIELDS = '#private members cannot be saved in a snapshot. Make them ordinary.';

function patternFor(folder: string): string {
  const path = folder.replaceAll('\\', '/').replace(/^\.(\/|$)|\/$/g, '');
  if (/\*|\.[cm]?[jt]sx?$/.test(path)) return path;
  return path === '' ? SOURCE_FILES : `${path}/${SOURCE_FILES}`;
}

/**
 * An ESLint flat config, of built-in rules only, that bans what `checkDeterminism` reports, and `**` and
 * `#private`. Name the folders, files or patterns that hold the game's rules, relative to the config file.
 */
export function deterministicRules(folders: string | readonly string[]): LintConfig {
  const given = [folders].flat();
  if (given.length === 0 || given.some((folder) => typeof folder !== 'string')) {
    throw new LockstepError(
      'bad-argument',
      "name the folders of the rules: deterministicRules(['src/rules'])",
    );
  }
  const globals = new Map([['Date', USE_TURN]]);
  const properties = new Map<string, object>();
  for (const { name, advice: message } of BANNED_CALLS) {
    const [object, property, method] = name.split('.');
    if (property === undefined || object === 'Intl') globals.set(object, message);
    // A linter cannot see types, so a method is banned on everything, and `getDay` may be a game's own.
    else if (property !== 'prototype') properties.set(`${object}.${property}`, { object, property, message });
    else if (/locale/i.test(method)) properties.set(method, { property: method, message });
  }
  // `Date` itself is banned, which covers its functions.
  properties.delete('Date.now');
  const viaGlobal = [...new Set(BANNED_CALLS.map(({ name }) => name.split('.')[0]))].join('|');
  return {
    name: 'lockstep-rts/deterministic-rules',
    files: given.map(patternFor),
    rules: {
      'no-restricted-globals': ['error', ...[...globals].map(([name, message]) => ({ name, message }))],
      'no-restricted-properties': ['error', ...properties.values()],
      'no-restricted-syntax': [
        'error',
        {
          selector: "BinaryExpression[operator='**'], AssignmentExpression[operator='**=']",
          message: USE_POW,
        },
        { selector: 'ClassBody > * > PrivateIdentifier.key', message: USE_PLAIN_FIELDS },
        {
          selector: `MemberExpression[object.name=/^(globalThis|window|self)$/][property.name=/^(${viaGlobal})$/]`,
          message: 'Name the global directly, so that its use can be checked.',
        },
      ],
    },
  };
}
