// Module hooks for a game file, which may lie in any project or in none.
import { readFileSync } from 'node:fs';
import type { ResolveHook } from 'node:module';

/** What tsx adds to the address of a file that it takes for CommonJS. */
const COMMONJS_MARK = /(%3F|\?)tsx-commonjs-.*$/;
const MODULE_SYNTAX = /^\s*(import\s*[\w{*'"]|export\s*[\w{*])/m;

export const resolve: ResolveHook = async (specifier, context, next) => {
  // The game gets the command line's own copy of the package, whose `fx` and `Table` a check watches.
  if (/^lockstep-rts(\/|$)/.test(specifier))
    return next(specifier, { ...context, parentURL: import.meta.url });
  const resolved = await next(specifier, context);
  const url = resolved.url.replace(COMMONJS_MARK, '');
  if (!/^(\.|file:)/.test(specifier) || !/\.(tsx?|js)$/.test(url) || url.includes('/node_modules/'))
    return resolved;
  // The package cannot be required, so a game is an ES module whatever its package.json says.
  const isModule =
    url === resolved.url || !url.endsWith('.js') || MODULE_SYNTAX.test(readFileSync(new URL(url), 'utf8'));
  return isModule ? { ...resolved, url, format: 'module' } : resolved;
};
