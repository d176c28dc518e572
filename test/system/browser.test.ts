// What differs between browsers, and between the pages that they are asked to run.
import { join } from 'node:path';
import { startRelay } from 'lockstep-rts/server';
import { build } from 'vite';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/browsers.ts';

const { output } = await build({
  configFile: false,
  logLevel: 'error',
  resolve: { conditions: ['lockstep-source', 'browser'] },
  build: { write: false, rolldownOptions: { input: join(import.meta.dirname, 'browser-page.ts') } },
});
const relay = await startRelay({ port: 0, host: '127.0.0.1' });
const browser = await launchChromium([
  '--host-resolver-rules=MAP * 127.0.0.1',
  // The pages come from no address, so Chromium takes them for public ones.
  '--disable-features=LocalNetworkAccessChecks,LocalNetworkAccessChecksWebSockets',
]);
afterAll(() => Promise.all([browser.close(), relay.close()]));

async function open({ origin = 'http://game.test', policy = '', before = '' } = {}) {
  const tab = await browser.newPage();
  const printed = [];
  tab.on('console', (line) => line.text().startsWith('lockstep-rts') && printed.push(line.text()));
  const errors = [];
  tab.on('pageerror', (error) => errors.push(error.message));
  onTestFinished(async () => {
    await tab.close();
    expect(errors).toEqual([]);
  });
  await tab.route(`${origin}/page.js`, (route) =>
    route.fulfill({ contentType: 'text/javascript', body: output[0].code }),
  );
  await tab.route(`${origin}/`, (route) =>
    route.fulfill({
      contentType: 'text/html',
      headers: policy ? { 'content-security-policy': policy } : {},
      body: '<!doctype html><script type="module" src="/page.js"></script>',
    }),
  );
  await tab.addInitScript(before);
  await tab.goto(origin);
  await expect.poll(() => tab.evaluate(() => 'page' in globalThis), { timeout: 30_000 }).toBe(true);
  return { tab, printed };
}

// A hidden tab slows the page's own timers. With none at all, whatever rings was timed by the worker.
const WITHOUT_PAGE_TIMERS = 'globalThis.setTimeout = () => 0;';
// A suspend or a step of the wall clock parts the page's time origin from that of a worker made later.
const originMovedBy = (ms) =>
  `Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + ${ms} });`;

test.each([
  ['a suspend', -600_000],
  ['the clock stepped back', 600_000],
])('after %s, timers ring on time and a hidden tab plays on', { timeout: 30_000 }, async (_, ms) => {
  const { tab, printed } = await open({ before: WITHOUT_PAGE_TIMERS + originMovedBy(ms) });
  const waitedMs = await tab.evaluate(async () => {
    await new Promise((resolve) => page.systemClock.after(0, resolve));
    const startMs = performance.now();
    await new Promise((resolve) => page.systemClock.after(300, resolve));
    return performance.now() - startMs;
  });
  expect(waitedMs).toBeGreaterThan(295);
  const [ours, theirs] = await tab.evaluate(() => page.playTogether(undefined, 10));
  expect(ours).toBe(theirs);
  expect(printed).toEqual([]);
});

test('timers ring once and in order, and a cancelled one never', async () => {
  const { tab } = await open();
  const rung = await tab.evaluate(async () => {
    const { after } = page.systemClock;
    await new Promise((resolve) => after(200, resolve));
    const rung = [];
    for (const ms of [150, 0, 75]) after(ms, () => rung.push(ms));
    after(20, () => rung.push('cancelled'))();
    await new Promise((resolve) => after(400, resolve));
    return rung;
  });
  expect(rung).toEqual([0, 75, 150]);
});

test.each([
  "worker-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "require-trusted-types-for 'script'",
])(
  'under the policy %s a match plays, and one warning says what a hidden tab needs',
  { timeout: 30_000 },
  async (policy) => {
    const { tab, printed } = await open({ policy });
    expect(await tab.evaluate(() => page.playAlone(10))).toBe(10);
    await expect.poll(() => printed).toEqual([expect.stringMatching(/hidden tab.*worker-src blob:/)]);
  },
);

test('a match over a relay needs nothing that came after Safari 16.0', async () => {
  const newer = `URL.canParse URL.parse URLSearchParams.prototype.size Promise.withResolvers Promise.try
    Object.groupBy Map.groupBy Array.fromAsync AbortSignal.any String.prototype.isWellFormed
    String.prototype.toWellFormed ArrayBuffer.prototype.transfer Set.prototype.union Set.prototype.intersection
    Set.prototype.difference Iterator.prototype.map Iterator.prototype.filter Iterator.prototype.find
    Iterator.prototype.some Iterator.prototype.toArray globalThis.CompressionStream globalThis.DecompressionStream`;
  const { tab } = await open({ before: newer.replace(/\S+/g, 'delete $&;') });
  const [ours, theirs] = await tab.evaluate((url) => page.playTogether(url, 10), relay.url);
  expect(ours).toBe(theirs);
  await expect(tab.evaluate(() => page.playTogether('ws://[', 1))).rejects.toThrow(/a relay's address/);
});

test.each(['webSocket', 'webRtc'])('%s with ws:// on an HTTPS page says to use wss://', async (kind) => {
  const { tab } = await open({ origin: 'https://game.test' });
  const url = `ws://relay.test:${relay.port}`;
  expect(await tab.evaluate((given) => page.refusal(...given), [kind, url])).toEqual({
    name: 'LockstepError',
    code: 'unreachable',
    message: expect.stringMatching(/relay\.test:\d+: a page served over HTTPS .* wss:\/\//),
  });
});

test('a policy that forbids the relay is named', async () => {
  const { tab } = await open({ policy: "connect-src 'none'" });
  expect(await tab.evaluate((url) => page.refusal('webSocket', url), relay.url)).toMatchObject({
    code: 'unreachable',
    message: expect.stringMatching(/connect-src/),
  });
});

test('a relay that is not there is not blamed on a policy', async () => {
  const { tab } = await open();
  const gone = await startRelay({ port: 0 });
  await gone.close();
  const { message } = await tab.evaluate((url) => page.refusal('webSocket', url), gone.url);
  expect(message).toMatch(/closed with code 1006$/);
});
