// A room of four over lossy datagrams, on virtual time. Each figure is the worst player's in three matches.
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import { viaDatagrams } from '../testkit/network/virtual-datagram.ts';
import { playVirtually } from '../testkit/virtual-match.ts';
import type { Row } from './measure.ts';

/** None of these was used to tune the engine. */
const SEEDS = [101, 102, 103];

function worst(loss: number) {
  const match = { players: 4, turns: 2400, links: { rttMs: 60, loss }, bot: ledgerBot };
  const peers = SEEDS.flatMap((seed) => playVirtually(ledger, { ...match, seed }, viaDatagrams).peers);
  return {
    latencyMs: Math.max(...peers.map((peer) => peer.latencyMs.mean)),
    stalls: Math.max(...peers.map((peer) => peer.stallPercent)),
    bytes: Math.max(...peers.map((peer) => peer.bytesUpPerSecond)),
  };
}

export default function bench(): Row[] {
  const clean = worst(0);
  return [1, 2, 5].flatMap((percent) => {
    const lossy = worst(percent / 100);
    const row = (what: string, key: keyof typeof clean, unit: string): Row => ({
      what: `Datagrams to a room, 60 ms, ${percent}% loss: ${what}`,
      unit,
      ours: lossy[key],
      against: 'no loss',
      theirs: clean[key],
    });
    return [
      { ...row('latency', 'latencyMs', 'ms'), target: 'at most 150', met: lossy.latencyMs <= 150 },
      { ...row('stalls', 'stalls', '%'), target: 'under 0.3', met: lossy.stalls < 0.3 },
      row('up', 'bytes', 'B/s'),
    ];
  });
}
