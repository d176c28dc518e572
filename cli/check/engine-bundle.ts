import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, extname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { isOurs } from '../../testkit/check/places.ts';

const IMPORT_META = /\bimport\.meta\.(?=(url|dirname|filename)\b)/g;
/** Node's modules that npm has a browser's version of, under the same name. */
const NPM_TWINS = ['buffer', 'events'];
const OWN_EXTENSION = extname(import.meta.filename);

export interface BundleRequest {
  readonly file: string;
  /** The name under which the file exports its game. */
  readonly exportName: string;
  readonly isBrowser: boolean;
  readonly socketUrl: string;
  /** Where the engine can read a module's file, and so the maps and WebAssembly beside it. */
  urlOf(path: string): string;
}

/** One script that holds the game and plays what the check sends it. */
export async function bundleForEngine(request: BundleRequest): Promise<string> {
  const { file, exportName, isBrowser, socketUrl, urlOf } = request;
  const metas: object[] = [];
  const plugin: Plugin = {
    name: 'lockstep-rts',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^lockstep-rts(\/|$)/ }, ({ path }) => ({
        path: fileURLToPath(import.meta.resolve(path)),
      }));
      onResolve({ filter: /^file:/ }, ({ path }) => ({ path: fileURLToPath(path) }));
      // Libraries for both Node and browsers name Node's modules in code that a browser never runs.
      onResolve({ filter: /^(node:|[a-z_/]+$)/ }, ({ path }) =>
        isBrowser && isBuiltin(path) && !NPM_TWINS.includes(path) ? { path, namespace: 'absent' } : undefined,
      );
      onLoad({ filter: /^/, namespace: 'absent' }, () => ({ contents: 'module.exports = {};' }));
      // In a bundle, every module would otherwise have the address of the bundle.
      onLoad({ filter: /\.m?[jt]sx?$/ }, ({ path }) => {
        const source = readFileSync(path, 'utf8');
        const contents = source.replace(IMPORT_META, `__lockstepMeta[${metas.length}].`);
        if (contents === source || isOurs(path)) return undefined;
        metas.push({ url: urlOf(path), dirname: dirname(path), filename: path });
        return { contents, loader: 'default' };
      });
    },
  };
  const [program, game, socket, name] = [
    `./engine-copy${OWN_EXTENSION}`,
    resolve(file),
    socketUrl,
    exportName,
  ].map((text) => JSON.stringify(text));
  const contents = `import { serveOverSocket } from ${program};
    serveOverSocket(${socket}, async () => (await import(${game}))[${name}]);`;
  try {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: import.meta.dirname },
      ...{ bundle: true, write: false, format: 'esm', logLevel: 'silent', keepNames: true },
      platform: isBrowser ? 'browser' : 'node',
      conditions: ['module', ...(OWN_EXTENSION === '.ts' ? ['lockstep-source'] : [])],
      plugins: [plugin],
    });
    return `const __lockstepMeta = ${JSON.stringify(metas)};\n${outputFiles[0].text}`;
  } catch (cause) {
    throw new LockstepError('bad-game', `${file} cannot be bundled for another engine: ${messageOf(cause)}`, {
      cause,
    });
  }
}
