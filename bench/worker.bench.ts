// A page in Chromium and a peer in this process play through a relay on loopback.
import { setTimeout as sleep } from 'node:timers/promises';
import { joinMatch, webSocket } from 'lockstep-rts';
import { startRelay } from 'lockstep-rts/server';
import { launchChromium } from '../test/support/browsers.ts';
import { serveSite } from '../test/support/site.ts';
import { army } from '../test/support/worker-page/game.ts';
import { quantile, type Row } from './measure.ts';

const WARM_UP_MS = 5000;
const MEASURE_MS = 10_000;

const site = await serveSite('test/support/worker-page');
const relay = await startRelay({ port: 0, host: '127.0.0.1' });
const browser = await launchChromium();

async function play({ isInWorker = false, isBusy = false, units = 10 }) {
  const terms = { room: `${isInWorker} ${isBusy} ${units}`, players: 2, options: units };
  const tab = await browser.newPage();
  await tab.goto(site.url);
  const [other] = await Promise.all([
    joinMatch(army, { ...terms, transport: webSocket(relay.url) }),
    // As text, because the TypeScript loader adds helpers to functions that the page does not have.
    tab.evaluate(`page.join(${JSON.stringify(relay.url)}, ${JSON.stringify(terms)}, ${isInWorker}).then((match) => {
      globalThis.match = match;
      globalThis.delays = [];
      match.on('turn', () => {
        delays.push(match.stats.delayMs);
        if (match.state.units.columns.c0[${units - 1}] !== match.turn) throw new Error('a stale state');
      });
      if (${isBusy}) page.keepBusy(200, 250);
    })`),
  ]);
  const errors: Error[] = [];
  tab.on('pageerror', (error) => errors.push(error));
  const devTools = await tab.context().newCDPSession(tab);
  await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const sample = async () => {
    const { metrics } = await devTools.send('Performance.getMetrics');
    const cpuMs = 1000 * (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN);
    return { cpuMs, turn: other.turn };
  };
  await sleep(WARM_UP_MS);
  await tab.evaluate('delays.length = 0');
  const before = await sample();
  await sleep(MEASURE_MS);
  const after = await sample();
  const delays: number[] = await tab.evaluate('delays');
  const { stallPercent } = other.stats;
  other.leave();
  await tab.close();
  if (errors.length > 0) throw errors[0];
  return {
    delayMs: quantile(delays, 0.5),
    stallPercent,
    turnCpuMs: (after.cpuMs - before.cpuMs) / (after.turn - before.turn),
  };
}

export default async function bench(): Promise<Row[]> {
  try {
    const idle = await play({});
    const busy = await play({ isBusy: true });
    const worker = await play({ isBusy: true, isInWorker: true });
    const small = await play({ isInWorker: true });
    const large = await play({ isInWorker: true, units: 10_000 });
    const delay = 'delay of a peer in a worker, its page blocked 200 ms of every 250';
    const stalls = "stalls of that peer's opponent";
    return [
      {
        ...{ what: delay, unit: 'ms', ours: worker.delayMs, against: 'an idle page', theirs: idle.delayMs },
        ...{ target: 'at most 30 ms more', met: worker.delayMs <= idle.delayMs + 30 },
      },
      { what: 'the same', unit: 'ms', ours: worker.delayMs, against: 'no worker', theirs: busy.delayMs },
      {
        ...{
          what: stalls,
          unit: '%',
          ours: worker.stallPercent,
          against: 'an idle page',
          theirs: idle.stallPercent,
        },
        ...{ target: 'under 0.1%', met: worker.stallPercent < 0.1 },
      },
      {
        what: 'the same',
        unit: '%',
        ours: worker.stallPercent,
        against: 'no worker',
        theirs: busy.stallPercent,
      },
      {
        ...{ what: "the page's thread per turn, given 10,000 rows × 16 columns", unit: 'ms' },
        ...{ ours: large.turnCpuMs, against: '10 rows', theirs: small.turnCpuMs },
        ...{ target: 'under 1 ms', met: large.turnCpuMs < 1 },
      },
    ];
  } finally {
    await Promise.all([browser.close(), relay.close(), site.close()]);
  }
}
