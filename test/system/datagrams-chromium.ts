// Run by web-rtc.test.ts.
import './isolated.ts';
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startRelay } from 'lockstep-rts/server';
import { launchChromium } from '../support/browsers.ts';
import { serveSite } from '../support/site.ts';
import { metricOf, natFor, PUBLIC_ADDRESS } from './nat.ts';

const site = await serveSite('test/support/datagram-page');
// Without these, Chromium sends from no loopback address.
const browser = await launchChromium([
  '--allow-loopback-in-peer-connection',
  '--use-fake-ui-for-media-stream',
]);
after(async () => {
  await browser.close();
  site.close();
});

async function twoPages(context, isBlocked) {
  const relay = await startRelay({ port: 0, datagrams: { port: 0, address: PUBLIC_ADDRESS } });
  const nat = Object.assign(await natFor(relay), { isBlocked });
  const pages = [await browser.newPage(), await browser.newPage()];
  context.after(async () => {
    for (const page of pages) await page.close();
    nat.close();
    await relay.close();
  });
  for (const page of pages) await page.on('pageerror', (error) => assert.fail(error)).goto(site.url);
  await Promise.all(pages.map((page, seat) => page.evaluate(`play('${relay.url}', ${seat})`)));
  const onEach = (code) => Promise.all(pages.map((page) => page.evaluate(code)));
  const until = (condition) =>
    Promise.all(
      pages.map((page) => page.waitForFunction(condition, undefined, { polling: 100, timeout: 60_000 })),
    );
  return {
    nat,
    until,
    onEach,
    metric: (name) => metricOf(relay, name),
    playOn: async (turns) => until(`match.turn > ${(await pages[0].evaluate('match.turn')) + turns}`),
    /** Each page has had one socket, was never reconnecting, and had each command applied once and in order. */
    async finish() {
      await onEach('seen.sending = false');
      await until('match.pending.length === 0');
      await pages[0].evaluate("match.send({ type: 'finish' })");
      await until('match.ending');
      for (const { sockets, statuses, sent, applied } of await onEach('seen')) {
        assert.deepEqual([sockets, statuses.includes('reconnecting')], [1, false]);
        assert.deepEqual(
          applied,
          Array.from({ length: sent }, (_, n) => n),
        );
      }
      const [one, other] = await onEach('[match.ending.reason, match.turn, match.hash]');
      assert.deepEqual(one, other);
      assert.equal(one[0], 'finished');
    },
  };
}

test('pages play over datagrams, fall back when UDP is blocked in mid-match, and return', async (context) => {
  const { nat, until, playOn, metric, finish } = await twoPages(context, false);
  // A busy machine can make a channel look dead for a moment, so any one stretch without that will do.
  const framesInStretch = async () => {
    await until('transport.usesDatagrams');
    const frames = async () =>
      (await metric('messages_received_total')) + (await metric('messages_sent_total'));
    const before = await frames();
    await playOn(40);
    return (await frames()) - before;
  };
  let frames = await framesInStretch();
  for (let tries = 0; frames > 10 && tries < 10; tries++) frames = await framesInStretch();
  assert.ok(frames <= 10, `the sockets carried ${frames} frames in 40 turns`);

  nat.isBlocked = true;
  await until('!transport.usesDatagrams');
  await playOn(60);
  assert.equal(await metric('datagram_connections'), 0);
  nat.isBlocked = false;
  await until('transport.usesDatagrams');
  await playOn(20);
  await finish();
});

test('pages play on the socket when UDP is blocked from the start, and move when it opens', async (context) => {
  const { nat, until, onEach, playOn, metric, finish } = await twoPages(context, true);
  // Long enough for the first offer to lapse.
  await playOn(220);
  assert.deepEqual(await onEach('transport.usesDatagrams'), [false, false]);
  assert.equal(await metric('datagrams_received_total'), 0);
  nat.isBlocked = false;
  await until('transport.usesDatagrams');
  await playOn(20);
  await finish();
});
