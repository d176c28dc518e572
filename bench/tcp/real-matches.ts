// Runs behind the link tool. Plays every match of the plan at once, and prints the reports for each link.
import { setTimeout as sleep } from 'node:timers/promises';
import { joinMatch, webSocket } from 'lockstep-rts';
import { startRelay } from 'lockstep-rts/server';
import type { PeerReport } from 'lockstep-rts/testing';
import { ledger, ledgerBot } from '../../test/support/ledger.ts';
import { playBot } from '../../testkit/bot-player.ts';
import { LINKS, PLAYERS, TURNS } from './plan.ts';

const STAGGER_MS = 207;

const relay = await startRelay({
  port: 0,
  host: '0.0.0.0',
  limits: { connectionsPerAddress: 1000, roomsPerAddress: 100 },
});

async function play(link: number, seed: number, seat: number): Promise<PeerReport> {
  // Matches that start together have their turns fall due together, and delay each other in this one process.
  await sleep(STAGGER_MS * (seed * LINKS.length + link));
  const transport = webSocket(`ws://10.9.0.${2 + link}:${relay.port}`);
  const room = `${link}-${seed}`;
  const match = await joinMatch(ledger, { transport, room, players: PLAYERS, seat, seed, turns: TURNS });
  const report = playBot(match, ledgerBot, transport.clock, { turns: TURNS });
  await new Promise((resolve) => match.on('end', resolve));
  return report();
}

const reports = await Promise.all(
  LINKS.map(({ matches }, link) =>
    Promise.all(
      Array.from({ length: matches * PLAYERS }, (_, at) =>
        play(link, Math.floor(at / PLAYERS), at % PLAYERS),
      ),
    ),
  ),
);
console.log(JSON.stringify(reports));
await relay.close();
