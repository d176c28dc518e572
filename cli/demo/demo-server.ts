import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import sirv from 'sirv';
import { listening } from '../../server/connections/listening.ts';
import { startRelay } from '../../server/relay.ts';
import { LockstepError } from '../../sim/errors.ts';

export interface DemoOptions {
  /** The built pages. */
  readonly folder: string;
  readonly port: number;
  readonly host: string;
  /** The text of a `.map` file, for the matches that the pages start. */
  readonly map?: string;
  /** A replay, for the front page to open. */
  readonly replay?: Uint8Array;
}

export interface Demo {
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
}

/** Serves the demo's pages, with a relay on the same origin. */
export async function startDemo({ folder, port, host, map, replay }: DemoOptions): Promise<Demo> {
  if (!existsSync(join(folder, 'index.html')))
    throw new LockstepError('not-built', `the demo's pages are not in ${folder}; run npm run build`);
  // Without `dev`, sirv lists the folder once, and throws on a file that a later build has removed.
  const serveFile = sirv(folder, { dev: true, etag: true });
  const given = new Map<string | undefined, string | Uint8Array | undefined>([
    ['/given/map', map],
    ['/given/replay', replay],
  ]);
  const server = createServer((request, response) => {
    response.setHeader('X-Content-Type-Options', 'nosniff');
    // sirv throws on a range that ends before it starts, and no page needs ranges.
    request.headers.range = undefined;
    if (!given.has(request.url)) return serveFile(request, response);
    const body = given.get(request.url);
    response.writeHead(body ? 200 : 204, {
      'Content-Type': 'application/octet-stream',
      'Cache-Control': 'no-store',
    });
    response.end(body);
  });
  await listening(server.listen(port, host));
  const relay = await startRelay({ server });
  return {
    url: new URL(relay.url.replace(/^ws/, 'http')).href,
    port: relay.port,
    async close() {
      await relay.close();
      server.closeAllConnections();
      await new Promise((closed) => server.close(closed));
    },
  };
}
