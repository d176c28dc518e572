import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { GOLDEN } from '../numbers/golden.ts';
import { launchChromium, launchFirefox, onPath } from '../support/browsers.ts';

const IN_MATCH = [
  0.25,
  946684800050,
  946684800050,
  'Sat Jan 01 2000 00:00:00 GMT+0000 (Coordinated Universal Time)',
  50,
];
const folder = mkdtempSync(join(tmpdir(), 'lockstep-engines-'));
const server = createServer((request, response) => {
  const isProgram = request.url === '/program.mjs';
  response.setHeader('content-type', isProgram ? 'text/javascript' : 'text/html');
  response.end(isProgram ? readFileSync(join(folder, 'program.mjs')) : '<!doctype html>');
});
let inNode: ReturnType<typeof JSON.parse>;

/** Throws if the program is not installed, so that a missing engine fails. */

function inShell(shell, flags, print) {
  const file = join(folder, 'shell.mjs');
  writeFileSync(file, `${print}((await import('./program.mjs')).run());`);
  return execFileSync(shell, [...flags, file], { encoding: 'utf8' });
}

async function inBrowser(browser) {
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return await page.evaluate("import('/program.mjs').then((program) => program.run())");
  } finally {
    await browser.close();
  }
}

const ENGINES = {
  Chromium: async () => inBrowser(await launchChromium()),
  Firefox: async () => inBrowser(await launchFirefox(server.address().port)),
  JavaScriptCore: () => inShell(process.env.JSC ?? onPath('jsc'), ['-m'], 'print'),
};

beforeAll(async () => {
  await build({
    configFile: false,
    logLevel: 'error',
    resolve: { conditions: ['lockstep-source', 'browser'] },
    build: {
      outDir: folder,
      target: 'es2022',
      // Minified as a game would be, since a minifier may rearrange arithmetic.
      minify: true,
      lib: {
        entry: join(import.meta.dirname, 'engines-program.ts'),
        formats: ['es'],
        fileName: () => 'program.mjs',
      },
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  inNode = JSON.parse(inShell(process.execPath, [], 'console.log'));
});

afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

test('Node gives the golden vectors, and plays 5,000 busy turns', () => {
  expect(inNode).toMatchObject({ complaint: null, vectors: GOLDEN, inMatch: IN_MATCH });
  expect(new Set(inNode.skirmish.hashes).size).toBe(5000);
  expect(inNode.skirmish.commandCount).toBeGreaterThan(100);
});

test.each(Object.keys(ENGINES))(
  '%s gives the golden vectors, and the hash of Node on every turn',
  async (name) => {
    const theirs = JSON.parse(await ENGINES[name]());
    expect(theirs).toMatchObject({ complaint: null, vectors: GOLDEN, inMatch: IN_MATCH });
    for (const game of ['skirmish', 'fleets', 'miners']) {
      const agreed = inNode[game].hashes.findIndex((hash, index) => hash !== theirs[game].hashes[index]);
      expect(agreed, `the turns of ${game} before the first that differs`).toBe(-1);
    }
  },
);
