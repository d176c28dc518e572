// Calibrates the virtual streams: the same matches on them, and on the kernel's TCP behind a lossy link.
// `LOCKSTEP_LINK` names the program that makes the link; docs/benchmarks.md says what it must do.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type PeerReport, virtualMatch } from 'lockstep-rts/testing';
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import type { Row } from './measure.ts';
import { LINKS, PLAYERS, RTT_MS, TURNS } from './tcp/plan.ts';

const FACTOR = 1.5;
/** Virtual matches are cheap, so there are enough of them that the noise is mostly the kernel's. */
const VIRTUAL_MATCHES = 40;

const mean = (peers: readonly PeerReport[], figure: (peer: PeerReport) => number): number =>
  peers.reduce((sum, peer) => sum + figure(peer), 0) / peers.length;

function onKernel(linkTool: string): PeerReport[][] {
  const links = LINKS.map(({ loss }) => `${RTT_MS}:${loss}`).join();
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

export default function bench(): Row[] {
  const linkTool = process.env.LOCKSTEP_LINK;
  if (!linkTool) console.error("LOCKSTEP_LINK is not set, so the kernel's TCP is not measured.");
  const real = linkTool ? onKernel(linkTool) : undefined;
  return LINKS.flatMap(({ loss }, link) => {
    const virtual = simulated(loss);
    const row = (what: string, unit: string, figure: (peer: PeerReport) => number): Row => ({
      what: `Simulated ${what}, ${100 * loss}% loss`,
      unit,
      ours: mean(virtual, figure),
      ...(real && { against: "the kernel's TCP", theirs: mean(real[link], figure) }),
    });
    const stalls = row('stalls', '%', (peer) => peer.stallPercent);
    const { ours, theirs } = stalls;
    const goal = theirs !== undefined &&
      loss > 0 && {
        target: `within ${FACTOR}× either way`,
        met: ours <= FACTOR * theirs && theirs <= FACTOR * ours,
      };
    return [{ ...stalls, ...goal }, row('latency', 'ms', (peer) => peer.latencyMs.mean)];
  });
}
