// Module hooks for a game file, which may lie in any project or in none.
import type { ResolveHook } from 'node:module';

export const resolve: ResolveHook = async (specifier, context, next) => {
  // The game gets the command line's own copy of the package, whose `fx` and `Table` a check watches.
  if (/^lockstep-rts(\/|$)/.test(specifier))
    return next(specifier, { ...context, parentURL: import.meta.url });
  const resolved = await next(specifier, context);
  // The package cannot be required, so a game is an ES module whatever its package.json says.
  const isGameCode =
    /^(\.|file:)/.test(specifier) &&
    /\.(tsx?|js)$/.test(resolved.url) &&
    !resolved.url.includes('/node_modules/');
  return isGameCode ? { ...resolved, format: 'module' } : resolved;
};
