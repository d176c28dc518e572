// Module hooks that load a game again, with all that it imports but this library. Node evaluates a module once for
// each address, so every address gets a mark. The hooks below these never see it.
import type { LoadHook, ResolveHook } from 'node:module';
import { isOurs } from '../../testkit/check/places.ts';

const MARK = /#lockstep-copy-\d+$/;

export const markOf = (copy: number): string => `#lockstep-copy-${copy}`;

export const resolve: ResolveHook = async (specifier, context, next) => {
  const [mark] = MARK.exec(specifier) ?? MARK.exec(context.parentURL ?? '') ?? [];
  if (!mark) return next(specifier, context);
  const parentURL = context.parentURL?.replace(MARK, '');
  const resolved = await next(specifier.replace(MARK, ''), { ...context, parentURL });
  const isShared =
    !resolved.url.startsWith('file:') || /^lockstep-rts(\/|$)/.test(specifier) || isOurs(resolved.url);
  return isShared ? resolved : { ...resolved, url: resolved.url + mark };
};

export const load: LoadHook = async (url, context, next) => {
  const [mark] = MARK.exec(url) ?? [];
  if (!mark) return next(url, context);
  const unmarked = url.replace(MARK, '');
  const loaded: Awaited<ReturnType<LoadHook>> & { responseURL?: string } = await next(unmarked, context);
  // Node gives this address to the module, and so to its imports as their parent.
  return { ...loaded, responseURL: (loaded.responseURL ?? unmarked) + mark };
};
