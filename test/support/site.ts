import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sirv from 'sirv';
import { build } from 'vite';
import { ROOT } from './sources.ts';

/** Builds a folder with Vite's defaults, from the package's sources, and serves it. `other` gets what is not there. */
export async function serveSite(folder, other = (_, response) => response.writeHead(404).end()) {
  const outDir = mkdtempSync(join(tmpdir(), 'lockstep-site-'));
  await build({
    root: join(ROOT, folder),
    configFile: false,
    logLevel: 'error',
    resolve: { conditions: ['lockstep-source', 'browser'] },
    build: { outDir },
  });
  const files = sirv(outDir);
  const server = createServer((request, response) =>
    files(request, response, () => other(request, response)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    port,
    url: `http://127.0.0.1:${port}/`,
    close() {
      server.closeAllConnections();
      server.close();
      rmSync(outDir, { recursive: true });
    },
  };
}
