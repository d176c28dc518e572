// Latency and stalls: on the virtual network with real traces, and over real sockets through a proxy.
import { joinMatch, type MatchSettings, webSocket } from 'lockstep-rts';
import { startRelay } from 'lockstep-rts/server';
import { type LinkConditions, type PeerReport, virtualMatch } from 'lockstep-rts/testing';
import { readLatencyTrace } from '../cli/match/latency-trace.ts';
import { ledger } from '../test/support/ledger.ts';
import { startProxy } from '../test/support/proxy.ts';
import { playBot } from '../testkit/bot-player.ts';
import { dataFile, type Row } from './measure.ts';

const RTTS_MS = [20, 80, 150, 300];
const JITTER_MS = 5;
const REAL_TURNS = 300;

const atMost = (what: string, unit: string, ours: number, limit: number): Row => ({
  ...{ what, unit, ours },
  target: `at most ${limit} ${unit}`,
  met: ours <= limit,
});
const worstStalls = (peers: readonly PeerReport[]): number =>
  Math.max(...peers.map((peer) => peer.stallPercent));

function ownPingRows(peers: readonly PeerReport[]): Row[] {
  return [
    ...RTTS_MS.map((rttMs, seat) => ({
      ...atMost(`Latency at ${rttMs} ms, real sockets`, 'ms', peers[seat].latencyMs.mean, rttMs + 75),
      against: 'own round trip',
      theirs: rttMs,
    })),
    atMost(`Stalls of the worst of those four, real sockets`, '%', worstStalls(peers), 0.5),
  ];
}

/** The first `traced` of four players are on the trace, for its whole length. A command goes every turn. */
function onTrace(name: string, traced: number, lateness: MatchSettings['lateness'] = 'wait') {
  const trace = readLatencyTrace(dataFile(`net/${name}.csv`));
  const links = [0, 1, 2, 3].map((seat): LinkConditions => (seat < traced ? { trace } : { rttMs: 30 }));
  const turns = Math.ceil(trace[trace.length - 1].ms / 50) + (lateness === 'wait' ? 0 : 300);
  const rtts = trace.flatMap(({ rttMs }) => rttMs ?? []);
  const floor = {
    against: "the trace's mean round trip",
    theirs: rtts.reduce((sum, rtt) => sum + rtt) / rtts.length,
  };
  const bot = () => [{ type: 'add' as const, n: 1 }];
  return { floor, peers: virtualMatch(ledger, { players: 4, turns, links, lateness, bot }).peers };
}

async function overSockets(): Promise<Row[]> {
  const relay = await startRelay({ port: 0 });
  const proxies = await Promise.all(
    RTTS_MS.map((rttMs) => startProxy(relay.port, () => rttMs / 2 + (2 * Math.random() - 1) * JITTER_MS)),
  );
  const play = async ({ url }: { url: string }, seat: number): Promise<PeerReport> => {
    const transport = webSocket(url);
    const match = await joinMatch(ledger, { transport, room: 'mixed', players: 4, seat, turns: REAL_TURNS });
    const report = playBot(match, () => [{ type: 'add', n: 1 }], transport.clock, { turns: REAL_TURNS });
    await new Promise((resolve) => match.on('end', resolve));
    return report();
  };
  const rows = ownPingRows(await Promise.all(proxies.map(play)));

  const join = (url: string) => joinMatch(ledger, { transport: webSocket(url), room: 'cut', players: 2 });
  const [steady, cut] = await Promise.all([join(relay.url), join(proxies[0].url)]);
  const turns = (count: number, last = cut.turn + count) =>
    new Promise((done) => cut.on('turn', ({ turn }) => turn >= last && done(turn)));
  await turns(20);
  const cutAtMs = performance.now();
  proxies[0].cut();
  cut.send({ type: 'add', n: 1 });
  await new Promise((resolve) => cut.on('effect', resolve));
  const backMs = performance.now() - cutAtMs;
  rows.push({
    ...atMost('From cutting a TCP connection to its next command running', 'ms', backMs, 2000),
    against: 'own round trip',
    theirs: RTTS_MS[0],
  });
  for (const match of [steady, cut]) match.leave();
  for (const proxy of proxies) proxy.close();
  await relay.close();
  return rows;
}

export default async function bench(): Promise<Row[]> {
  const real = await overSockets();
  const urban = onTrace('5g-urban', 4);
  const driving = onTrace('cellular-driving', 1);
  const rural = onTrace('5g-rural-outages', 1, 'skip');
  const { commandsSent, commandsApplied } = rural.peers[0];
  return [
    ...real,
    {
      ...atMost(
        'Latency, all on 5g-urban',
        'ms',
        Math.max(...urban.peers.map((peer) => peer.latencyMs.mean)),
        100,
      ),
      ...urban.floor,
    },
    atMost('Stalls, all on 5g-urban', '%', worstStalls(urban.peers), 1),
    {
      ...atMost('Latency of one on cellular-driving', 'ms', driving.peers[0].latencyMs.mean, 225),
      ...driving.floor,
    },
    atMost('Stalls, waiting for that one', '%', worstStalls(driving.peers), 3),
    {
      what: 'Stalls of the others with adaptive',
      ...{ unit: '%', ours: worstStalls(onTrace('cellular-driving', 1, 'adaptive').peers.slice(1)) },
      ...{ against: 'wait', theirs: worstStalls(driving.peers.slice(1)) },
    },
    atMost(
      'Stalls of the others, skipping one on 5g-rural-outages',
      '%',
      worstStalls(rural.peers.slice(1)),
      0.1,
    ),
    {
      what: 'Commands of that one applied',
      unit: '',
      ours: commandsApplied,
      against: 'sent',
      theirs: commandsSent,
      target: 'all',
      met: commandsApplied === commandsSent,
    },
  ];
}
