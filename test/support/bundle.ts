import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';

/** What a browser downloads for an example's page: every chunk of a production build, and the modules in them. */
export async function bundleExample(name) {
  const { output } = await build({
    root: join(import.meta.dirname, '../../examples', name),
    configFile: false,
    logLevel: 'error',
    mode: 'production',
    resolve: { conditions: ['lockstep-source', 'browser'] },
    build: { write: false, modulePreload: false },
  });
  const chunks = output.filter(({ type }) => type === 'chunk');
  return {
    gzippedBytes: chunks.reduce((sum, { code }) => sum + gzipSync(code, { level: 9 }).length, 0),
    modules: chunks.flatMap(({ modules }) =>
      Object.entries(modules).filter(([, { renderedLength }]) => renderedLength > 0),
    ),
  };
}

export const bundleHello = () => bundleExample('hello');
