import { fileURLToPath } from 'node:url';
import type { BuildOptions } from 'esbuild';

/** Whether this is the address of a TypeScript module that is not installed as a dependency. */
export const isOwnTypeScript = (url: string): boolean =>
  /^file:.*\.(m?ts|tsx)$/.test(url) && !url.includes('/node_modules/');

/** Compiles one module as a bundler would, with a source map so that errors name its lines. */
export async function compiled(url: string, options?: BuildOptions): Promise<string> {
  const { build } = await import('esbuild');
  const path = fileURLToPath(url);
  const { outputFiles } = await build({
    ...{ entryPoints: [path], outfile: `${path}.js`, sourcemap: 'inline', logLevel: 'silent' },
    target: `node${process.versions.node}`,
    ...options,
    write: false,
  });
  return outputFiles[0].text;
}
