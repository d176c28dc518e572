// Module hooks that compile a game's TypeScript as a bundler would. tsx also sets the name of each function as it is
// made, which can make rules that use closures a hundred times slower than they are in a page.
import type { LoadHook } from 'node:module';
import { fileURLToPath } from 'node:url';

export const load: LoadHook = async (url, context, next) => {
  if (!/^file:.*\.(m?ts|tsx)$/.test(url) || url.includes('/node_modules/')) return next(url, context);
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(url)],
    format: 'esm',
    target: `node${process.versions.node}`,
    logLevel: 'silent',
    write: false,
  });
  return { format: 'module', source: outputFiles[0].text, shortCircuit: true };
};
