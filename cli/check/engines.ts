// Plays a check's matches on other JavaScript engines, and compares each turn with Node's.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import sirv from 'sirv';
import { type WebSocket, WebSocketServer } from 'ws';
import { LockstepError } from '../../sim/errors.ts';
import type { Plan } from '../../testkit/check/check.ts';
import { prepareFor } from '../../testkit/check/preparation.ts';
import { playReference } from '../../testkit/check/reference.ts';
import type { Finding } from '../../testkit/check/shrink.ts';
import { CopyLink } from './copy-link.ts';
import { type BundleRequest, bundleForEngine } from './engine-bundle.ts';
import { ENGINES, type EngineName, startEngine } from './engine-programs.ts';

const PAGE = '<!doctype html><meta charset="utf-8"><script type="module" src=".game.js"></script>';
const ADVICE =
  'Look at how that field is computed, for what the language leaves to the engine: a call that you allowed, the text of an error or a function, or the bits of a NaN.';

type Source = Pick<BundleRequest, 'file' | 'exportName'>;

/** Starts an engine on a page of its own. The page is on loopback, under a path that nobody else can guess. */
async function withEngine<Result>(
  name: EngineName,
  source: Source,
  job: (copy: CopyLink) => Promise<Result>,
): Promise<Result> {
  const { isBrowser } = ENGINES[name];
  const secret = `/${randomUUID()}/`;
  const path = resolve(source.file);
  const root = path.startsWith(process.cwd() + sep) ? process.cwd() : dirname(path);
  const files = sirv(root, { dev: true });
  let bundle = '';
  const server = createServer((request, response) => {
    const rest = request.url?.startsWith(secret) ? request.url.slice(secret.length) : undefined;
    if (rest === undefined) response.writeHead(404).end();
    else if (rest === '') response.setHeader('content-type', 'text/html').end(PAGE);
    else if (rest === '.game.js') response.setHeader('content-type', 'text/javascript').end(bundle);
    else files(Object.assign(request, { url: `/${rest}` }), response);
  });
  const sockets = new WebSocketServer({ server, path: secret, maxPayload: 2 ** 30 });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const page = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}${secret}`);
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-check-'));
  let copy: CopyLink | undefined;
  async function close(): Promise<void> {
    await copy?.close();
    for (const socket of sockets.clients) socket.terminate();
    server.close().closeAllConnections();
    // A browser's other processes write to its folder for a moment after it has gone.
    await rm(folder, { recursive: true, force: true, maxRetries: 20 });
  }
  // A browser would outlive a command that is interrupted.
  let signal: NodeJS.Signals | undefined;
  const interrupt = (received: NodeJS.Signals) => {
    signal = received;
    void copy?.close();
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    const urlOf = (file: string) =>
      (isBrowser ? new URL(relative(root, file), page) : pathToFileURL(file)).href;
    bundle = await bundleForEngine({
      ...source,
      isBrowser,
      urlOf,
      socketUrl: page.href.replace('http', 'ws'),
    });
    if (signal) throw new Error(`interrupted by ${signal}`);
    let socket: WebSocket | undefined;
    const link = new CopyLink(startEngine(name, { folder, page, bundle }), (bytes) => socket?.send(bytes));
    copy = link;
    sockets.once('connection', (opened) => {
      socket = opened.on('message', link.receive).on('error', () => opened.terminate());
    });
    const failure = await link.loadFailure;
    if (failure) throw new LockstepError('bad-game', `${source.file} does not load on ${name}: ${failure}`);
    return await job(link);
  } finally {
    await close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    if (signal) process.kill(process.pid, signal);
  }
}

/** The first difference between an engine and Node. The matches run unguarded, so that a banned call shows its harm. */
export function compareEngine(name: EngineName, source: Source, plan: Plan): Promise<Finding | undefined> {
  return withEngine(name, source, async (copy) => {
    for (let run = 0; run < plan.runs; run++) {
      const startedAtMs = performance.now();
      const { scenario, cast } = plan.match(run);
      const subject = await prepareFor(plan.subject, scenario);
      if ('fault' in subject) return subject;
      const reference = await playReference(subject, scenario, cast, { isGuarded: false });
      if (reference.fault)
        return { fault: reference.fault, scenario: reference.scenario, needsWholeCheck: true };
      const played = { subject, reference, elapsedMs: performance.now() - startedAtMs };
      const fault = await copy.repeat(played, { kind: 'engine', how: `on ${name}`, advice: ADVICE });
      if (fault) return { fault, scenario: reference.scenario, needsWholeCheck: true };
    }
    return undefined;
  });
}
