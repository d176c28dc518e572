import Table from 'cli-table3';
import type { MatchReport } from '../../testkit/bot-player.ts';

function troubleIn({ peers }: MatchReport): string[] {
  const reported = peers.flatMap(({ desyncs }) => desyncs.map((message) => `desync: ${message}`));
  const stopped = peers.flatMap(({ player, error, ending }) =>
    error && ending !== 'desync' ? `player ${player} stopped: ${error}` : [],
  );
  return [...new Set([...reported, ...stopped])];
}

/** Prints how a match went, and sets exit code 1 unless every peer finished on the same hashes. */
export function printMatch(report: MatchReport, json: boolean | undefined): void {
  const { peers, turns } = report;
  const trouble = troubleIn(report);
  const finished = peers.every(({ ending }) => ending === 'turns' || ending === 'finished');
  if (trouble.length === 0 && !finished)
    trouble.push(`the match ended early: ${[...new Set(peers.map(({ ending }) => ending))].join(', ')}`);
  if (trouble.length === 0 && peers.some(({ hash }) => hash !== peers[0].hash))
    trouble.push('the peers ended on different hashes');
  if (trouble.length > 0) process.exitCode = 1;
  for (const line of trouble) console.error(line);
  if (json) {
    console.log(JSON.stringify(report));
    return;
  }
  const table = new Table({
    head: ['player', 'turn', 'hash', 'applied', 'mean ms', 'p95 ms', 'stalls', 'B/s up', 'B/s down'],
    colAligns: ['right', 'right', 'left', 'right', 'right', 'right', 'right', 'right', 'right'],
    style: { head: [], border: [], compact: true },
  });
  for (const peer of peers) {
    const { player, turn, hash, commandsApplied, commandsSent, latencyMs, stallPercent } = peer;
    const rates = [peer.bytesUpPerSecond, peer.bytesDownPerSecond].map(Math.round);
    const latencies = [latencyMs.mean, latencyMs.p95].map(Math.round);
    table.push([
      player,
      turn,
      hash,
      `${commandsApplied}/${commandsSent}`,
      ...latencies,
      `${stallPercent.toFixed(2)}%`,
      ...rates,
    ]);
  }
  console.log(table.toString());
  if (trouble.length > 0) return;
  const sawAll = peers.length > 1 && peers.every(({ allHashes }) => allHashes === peers[0].allHashes);
  console.log(
    sawAll
      ? `All ${peers.length} peers had the same hash on each of ${turns} turns.`
      : `No desync up to turn ${turns}.`,
  );
}
