// Matches on the kernel's TCP and UDP behind a lossy link: how often they freeze, and how well virtual streams model them.
// `LOCKSTEP_LINK` names the program that makes the link; docs/benchmarks.md says what it must do.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type PeerReport, virtualMatch } from 'lockstep-rts/testing';
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import type { Row } from './measure.ts';
import { CASES, LOSSES, PLAYERS, RTT_MS, TURNS } from './tcp/plan.ts';
import type { RealReport } from './tcp/real-matches.ts';

type Reports = Record<keyof typeof CASES, RealReport[]>;

const FACTOR = 1.5;
/** Virtual matches are cheap, so there are enough of them that the noise is mostly the kernel's. */
const VIRTUAL_MATCHES = 40;

const mean = <Peer>(peers: readonly Peer[], figure: (peer: Peer) => number): number =>
  peers.reduce((sum, peer) => sum + figure(peer), 0) / peers.length;

function onKernel(linkTool: string): Reports {
  const links = LOSSES.map((loss) => `${RTT_MS}:${loss}`).join();
  const program = [process.execPath, ...process.execArgv, join(import.meta.dirname, 'tcp/real-matches.ts')];
  return JSON.parse(
    execFileSync(linkTool, [links, '--', ...program], { encoding: 'utf8', timeout: 600_000 }),
  );
}

function simulated(loss: number): PeerReport[] {
  const match = { players: PLAYERS, turns: TURNS, bot: ledgerBot, links: { rttMs: RTT_MS, loss } };
  return Array.from(
    { length: VIRTUAL_MATCHES },
    (_, seed) => virtualMatch(ledger, { ...match, seed }).peers,
  ).flat();
}

function calibrationRows(loss: number, real: readonly PeerReport[] | undefined): Row[] {
  const virtual = simulated(loss);
  const row = (what: string, unit: string, figure: (peer: PeerReport) => number): Row => ({
    what: `Simulated ${what}, ${100 * loss}% loss`,
    unit,
    ours: mean(virtual, figure),
    ...(real && { against: "the kernel's TCP", theirs: mean(real, figure) }),
  });
  const stalls = row('stalls', '%', (peer) => peer.stallPercent);
  const { ours, theirs } = stalls;
  const goal = theirs !== undefined &&
    loss > 0 && {
      target: `within ${FACTOR}× either way`,
      met: ours <= FACTOR * theirs && theirs <= FACTOR * ours,
    };
  return [{ ...stalls, ...goal }, row('latency', 'ms', (peer) => peer.latencyMs.mean)];
}

function freezeRows(real: Reports): Row[] {
  const freezes = (peers: readonly RealReport[]): number => mean(peers, (peer) => peer.freezes);
  const others = (peers: readonly RealReport[]): RealReport[] => peers.filter(({ player }) => player !== 3);
  const row = (what: string, adaptive: RealReport[], wait: RealReport[], limit: number): Row => ({
    ...{ what, unit: '/min', ours: freezes(adaptive), against: 'wait', theirs: freezes(wait) },
    ...{ target: `at most ${limit}`, met: freezes(adaptive) <= limit },
  });
  return [
    { what: 'Freezes without loss', unit: '/min', ours: freezes(real.clean) },
    row('Freezes with adaptive, 1% loss for all', real.lossyAdaptive, real.lossy, 15),
    { ...row('The same over datagrams', real.lossyDatagrams, real.lossyAdaptive, 2), against: 'WebSocket' },
    {
      what: 'Turns of those matches that were on datagrams',
      unit: '%',
      ours: mean(real.lossyDatagrams, (peer) => (100 * peer.turnsOnDatagrams) / TURNS),
    },
    row(
      'Freezes of the others with adaptive, one loses 3%',
      others(real.oneLossyAdaptive),
      others(real.oneLossy),
      0,
    ),
  ];
}

export default function bench(): Row[] {
  const linkTool = process.env.LOCKSTEP_LINK;
  if (!linkTool) console.error("LOCKSTEP_LINK is not set, so the kernel's TCP is not measured.");
  const real = linkTool ? onKernel(linkTool) : undefined;
  return [
    ...(['clean', 'lossy', 'lossier'] as const).flatMap((name) =>
      calibrationRows(CASES[name].losses[0], real?.[name]),
    ),
    ...(real ? freezeRows(real) : []),
  ];
}
