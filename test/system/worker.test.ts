// A match in a real Web Worker, built with Vite's defaults. test/worker has the logic, and bench/ the timings.
import { joinMatch, openLobby, webSocket } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { startRelay } from 'lockstep-rts/server';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import squares from '../../examples/worker/game.ts';
import { launchChromium, launchFirefox } from '../support/browsers.ts';
import { serveSite } from '../support/site.ts';
import { army } from '../support/worker-page/game.ts';

const SLOWLY = { timeout: 60_000 };
/** The responses to requests for /hold, which block the page's thread until they are ended. */
const held = [];
const site = await serveSite('test/support/worker-page', (request, response) => {
  if (request.url === '/hold') held.push(response);
  else if (request.url !== '/throws.js') response.writeHead(404).end();
  else response.writeHead(200, { 'content-type': 'text/javascript' }).end('throw new Error("no map")');
});
const example = await serveSite('examples/worker');
const relay = await startRelay({ port: 0, host: '127.0.0.1' });
const browser = await launchChromium();
afterAll(() => Promise.all([browser.close(), relay.close(), site.close(), example.close()]));

async function open(expectedErrors = []) {
  const tab = await browser.newPage();
  const errors = [];
  tab.on('pageerror', (error) => errors.push(error.message));
  onTestFinished(async () => {
    await tab.close();
    expect(errors.filter((each) => !expectedErrors.includes(each))).toEqual([]);
  });
  await tab.goto(site.url);
  return tab;
}

test('the others play on while the page is blocked, and the page then has every turn and effect', async () => {
  const tab = await open();
  // The timeout would drop a peer that is blocked with its page, and so let the other go on without it.
  const terms = { room: 'blocked', players: 2, options: 1000, timeoutMs: 120_000 };
  const [other] = await Promise.all([
    joinMatch(army, { ...terms, transport: webSocket(relay.url) }),
    tab.evaluate(
      async ([url, given]) => {
        globalThis.match = await page.join(url, given, true);
        globalThis.heard = { turn: [], effect: [] };
        for (const name in heard) match.on(name, (event) => heard[name].push(event.turn ?? event));
      },
      [relay.url, terms],
    ),
  ]);
  onTestFinished(() => other.leave());
  const blocked = tab.evaluate(() => {
    const request = new XMLHttpRequest();
    request.open('GET', '/hold', false);
    request.send();
  });
  await expect.poll(() => held, SLOWLY).toHaveLength(1);
  const blockedAt = other.turn;
  for (const n of [1, 2, 3]) other.send({ type: 'take', n });
  await expect.poll(() => other.turn, SLOWLY).toBeGreaterThan(blockedAt + 60);
  expect(other.members.map(({ ready }) => ready)).toEqual([true, true]);
  held.pop().end();
  await blocked;

  await expect.poll(() => tab.evaluate(() => match.turn), SLOWLY).toBeGreaterThan(blockedAt + 60);
  const shown = await tab.evaluate(() => {
    const { turn, state, alpha } = match;
    const { units, flag } = state;
    const isIntact = units instanceof page.Table && flag instanceof page.Flag;
    return { turn, alpha, heard, isIntact, holder: flag.holder, last: units.get(units.ids[999]).c0 };
  });
  expect(shown).toMatchObject({ isIntact: true, holder: other.player, last: shown.turn });
  expect(shown.heard).toEqual({
    turn: Array.from({ length: shown.turn }, (_, at) => at + 1),
    effect: [1, 2, 3],
  });
  expect(shown.alpha >= 0 && shown.alpha <= 1).toBe(true);
});

test('a lobby, chat, prediction and recording work through the worker, and errors keep their codes', async () => {
  const tab = await open();
  const owner = await openLobby(army, { room: 'lobby', options: 7, transport: webSocket(relay.url) });
  const lines = [];
  owner.on('chat', ({ name, text }) => lines.push(`${name}: ${text}`));
  owner.on('change', () => owner.members.length === 2 && owner.members[1].ready && owner.start());
  const shown = await tab.evaluate(async (url) => {
    const worker = await page.connect();
    const lobby = await worker.lobby(url, { room: 'lobby', name: 'Ada' });
    const error = await lobby.start().catch((thrown) => thrown);
    await lobby.chat('hello');
    await lobby.setReady();
    const match = await lobby.match;
    const prediction = await match.predict();
    const taken = new Promise((resolve) => match.on('effect', resolve));
    match.send({ type: 'take', n: 9 });
    await taken;
    const predicted = prediction.state.flag.holder;
    await match.leave();
    const replay = [...(await match.recording.bytes())];
    await worker.close();
    return {
      code: error instanceof page.LockstepError && error.code,
      units: lobby.options,
      predicted,
      replay,
    };
  }, relay.url);
  (await owner.match).leave();
  expect(shown).toMatchObject({ code: 'not-owner', units: 7, predicted: 1 });
  expect(lines).toEqual(['Ada: hello']);
  expect(verifyReplay(army, Uint8Array.from(shown.replay)).ok).toBe(true);
});

test.each([
  ['/missing.js', /cannot be loaded/],
  ['/throws.js', /failed as it started: .*no map/],
])('a worker at %s rejects with worker-failed', async (path, message) => {
  const tab = await open(['no map']);
  const failure = await tab.evaluate(
    (url) =>
      page.connect(new Worker(url, { type: 'module' })).catch(({ code, message }) => ({ code, message })),
    path,
  );
  expect(failure).toEqual({ code: 'worker-failed', message: expect.stringMatching(message) });
});

test.each([
  ['Chromium', () => launchChromium()],
  ['Firefox', () => launchFirefox(example.port)],
])("the manual's example plays in %s", async (_, launch) => {
  const ownRelay = await startRelay({ port: 0, host: '127.0.0.1' });
  const own = await launch();
  onTestFinished(() => Promise.all([own.close(), ownRelay.close()]));
  const tab = await own.newPage();
  await tab.goto(`${example.url}?relay=${ownRelay.url}`);
  const other = await joinMatch(squares, { room: 'squares', players: 2, transport: webSocket(ownRelay.url) });
  onTestFinished(() => other.leave());
  await tab.waitForFunction("document.querySelector('canvas').onclick");
  await tab.evaluate("document.querySelector('canvas').onclick({ offsetX: 20 })");
  const seat = 1 - other.player;
  await expect.poll(() => other.state[seat].x, SLOWLY).toBe(20);
  const opacity = `document.querySelector('canvas').getContext('2d').getImageData(20, ${50 + seat * 45}, 1, 1).data[3]`;
  await expect.poll(() => tab.evaluate(opacity), SLOWLY).toBe(255);
});
