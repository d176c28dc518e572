// Run by web-rtc.test.ts.
import './isolated.ts';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { startRelay } from 'lockstep-rts/server';
import sirv from 'sirv';
import { build } from 'vite';
import { launchChromium } from '../support/browsers.ts';

const root = join(import.meta.dirname, '../..');
const outDir = mkdtempSync(join(tmpdir(), 'lockstep-web-rtc-'));
await build({
  root,
  configFile: false,
  logLevel: 'error',
  resolve: { conditions: ['lockstep-source', 'browser'] },
  build: {
    outDir,
    rolldownOptions: {
      input: {
        page: join(import.meta.dirname, 'web-rtc-page.ts'),
        pong: join(root, 'examples/demo/pong.html'),
      },
      output: { entryFileNames: '[name].js' },
    },
  },
});
const files = sirv(outDir);
const server = createServer((request, response) =>
  files(request, response, () => response.setHeader('content-type', 'text/html').end('<!doctype html>')),
);
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;
// Without these, Chromium offers no loopback address.
const browser = await launchChromium([
  '--allow-loopback-in-peer-connection',
  '--use-fake-ui-for-media-stream',
]);
after(async () => {
  await browser.close();
  server.close();
  rmSync(outDir, { recursive: true });
});

const until = (pages, condition) =>
  Promise.all(
    pages.map((page) => page.waitForFunction(condition, undefined, { polling: 100, timeout: 60_000 })),
  );

async function open(path) {
  const page = await browser.newPage();
  page.on('pageerror', (error) => assert.fail(error));
  await page.goto(origin + path);
  return page;
}

async function seatThree(relay, topology) {
  const pages = [await open('/'), await open('/'), await open('/')];
  for (const page of pages) await page.evaluate("import('/page.js').then(() => {})");
  const play = (seat) => pages[seat].evaluate(`play('${relay.url}', '${topology}', ${seat})`);
  const creating = play(0);
  await pages[0].waitForTimeout(1500);
  await Promise.all([creating, play(1), play(2)]);
  return pages;
}

test('three pages play in a mesh, the relay stops, the creator closes, and two finish on one hash', async () => {
  const relay = await startRelay({ port: 0 });
  const pages = await seatThree(relay, 'mesh');
  const [creator, ...others] = pages;
  await until(pages, 'transport.directPeers === 2 && match.turn > 20');
  await relay.close();
  await until(pages, `match.turn > ${(await creator.evaluate('match.turn')) + 40}`);
  await creator.close();
  await until(others, 'left.includes(0)');
  await until(others, `match.turn > ${(await others[0].evaluate('match.turn')) + 40}`);
  await others[0].evaluate("match.send({ type: 'finish' })");
  await until(others, 'match.ending');
  const [one, other] = await Promise.all(
    others.map((page) =>
      page.evaluate('[match.ending.reason, match.turn, match.hash, left, match.state.counts]'),
    ),
  );
  assert.deepEqual(one, other);
  assert.deepEqual([one[0], one[3]], ['finished', [0]]);
  console.log(`both ended on turn ${one[1]} with hash ${one[2]}`);
  for (const page of others) await page.close();
});

test('a page hosts two others, who can save when it closes', async () => {
  const relay = await startRelay({ port: 0 });
  const [host, ...guests] = await seatThree(relay, 'host');
  await until([host], 'transport.directPeers === 2 && match.turn > 20');
  await host.close();
  await until(guests, 'match.ending');
  for (const page of guests) {
    assert.deepEqual(await page.evaluate('[match.ending.error.code, match.save().length > 0]'), [
      'host-left',
      true,
    ]);
    await page.close();
  }
  await relay.close();
});

test('the pong page connects directly, shows chat as text, and tells when the other leaves', async () => {
  const relay = await startRelay({ server });
  const first = await open('/examples/demo/pong.html');
  await until([first], 'location.hash');
  const second = await open((await first.getAttribute('#invitation', 'href')).slice(origin.length));
  await until([first, second], "document.body.textContent.includes('playing, connected directly')");
  await second.fill('#line', '<b>hello</b>');
  await second.press('#line', 'Enter');
  await until([first], "document.body.textContent.includes(': <b>hello</b>')");
  await first.goto('about:blank');
  await until([second], "document.body.textContent.includes('Player 1 left.')");
  await relay.close();
});
