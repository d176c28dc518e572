// Large payloads on virtual links of a limited rate: how long they take, and what they do to the turns beside them.
import { timeToShareOptions, turnsBesideTransfer } from '../test/support/large-payloads.ts';
import { viaDatagrams } from '../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../testkit/network/virtual-network.ts';
import { viaRelay, type Wiring } from '../testkit/virtual-match.ts';
import type { Row } from './measure.ts';

const BYTES_PER_MEGABIT = 125_000;
const MEGABYTE = 1_000_000;
const OPTIONS_BYTES = 20 * MEGABYTE;
const RTT_MS = 100;

function besideTurns(rttMs: number): Row[] {
  const link = { rttMs, bytesPerSecond: 2 * BYTES_PER_MEGABIT };
  const { transferMs, quietMs, slowestMs } = turnsBesideTransfer(1, link, MEGABYTE);
  const what = `1 MB on a 2 Mbit/s datagram link, ${rttMs} ms`;
  return [
    {
      what: `${what}: slowest turn, one way`,
      unit: 'ms',
      ours: slowestMs,
      against: 'with no transfer',
      theirs: quietMs,
      target: 'at most 50 ms more',
      met: slowestMs <= quietMs + 50,
    },
    {
      what: `${what}: the transfer`,
      unit: 'ms',
      ours: transferMs,
      against: "the link's rate",
      theirs: (1000 * MEGABYTE) / link.bytesPerSecond,
    },
  ];
}

async function options(megabits: number, over: string, wiring: Wiring): Promise<Row> {
  const link = { rttMs: RTT_MS, bytesPerSecond: megabits * BYTES_PER_MEGABIT };
  const ours = await timeToShareOptions(new VirtualNetwork(1), link, OPTIONS_BYTES, wiring);
  const floorMs = (2 * 1000 * OPTIONS_BYTES) / link.bytesPerSecond;
  return {
    what: `20 MB of options, ${RTT_MS} ms, ${megabits} Mbit/s, over ${over}`,
    unit: 'ms',
    ours,
    against: 'up, then down, at that rate',
    theirs: floorMs,
    target: 'at most 1.5× and five round trips',
    met: ours <= 1.5 * floorMs + 5 * RTT_MS,
  };
}

export default async function bench(): Promise<Row[]> {
  return [
    ...besideTurns(40),
    ...besideTurns(100),
    await options(20, 'streams', viaRelay),
    await options(100, 'streams', viaRelay),
    await options(20, 'datagrams', viaDatagrams),
    await options(100, 'datagrams', viaDatagrams),
  ];
}
