// Runs behind the link tool. Plays every match of the plan at once, and prints the reports for each case.
import { setTimeout as sleep } from 'node:timers/promises';
import { joinMatch, webSocket } from 'lockstep-rts';
import { datagramRelay } from 'lockstep-rts/datagrams';
import { startRelay } from 'lockstep-rts/server';
import type { PeerReport } from 'lockstep-rts/testing';
import { countFreezes } from '../../test/support/freezes.ts';
import { ledger, ledgerBot } from '../../test/support/ledger.ts';
import { playBot } from '../../testkit/bot-player.ts';
import { CASES, type Case, LOSSES, PLAYERS, TURNS } from './plan.ts';

export type RealReport = PeerReport & { readonly freezes: number; readonly turnsOnDatagrams: number };

const STAGGER_MS = 207;

const relay = await startRelay({
  port: 0,
  host: '0.0.0.0',
  datagrams: { port: 0 },
  limits: { connectionsPerAddress: 1000, roomsPerAddress: 100 },
});

async function play({ lateness, losses, datagrams }: Case, seed: number, seat: number): Promise<RealReport> {
  // Matches that start together have their turns fall due together, and delay each other in this one process.
  await sleep(STAGGER_MS * seed);
  const url = `ws://10.9.0.${2 + LOSSES.indexOf(losses[seat])}:${relay.port}`;
  const overDatagrams = datagrams ? datagramRelay(url) : undefined;
  const transport = overDatagrams ?? webSocket(url);
  const settings = { turns: TURNS, lateness };
  const match = await joinMatch(ledger, {
    transport,
    room: `${seed}`,
    players: PLAYERS,
    seat,
    seed,
    ...settings,
  });
  const report = playBot(match, ledgerBot, transport.clock, settings);
  const freezes = countFreezes(match, transport.clock);
  let turnsOnDatagrams = 0;
  match.on('turn', () => {
    if (overDatagrams?.usesDatagrams) turnsOnDatagrams++;
  });
  await new Promise((resolve) => match.on('end', resolve));
  return { ...report(), freezes: freezes(), turnsOnDatagrams };
}

let started = 0;
const reports = await Promise.all(
  Object.entries(CASES).map(async ([name, each]) => {
    const seeds = Array.from({ length: each.matches }, () => started++);
    return [
      name,
      await Promise.all(seeds.flatMap((seed) => each.losses.map((_, seat) => play(each, seed, seat)))),
    ];
  }),
);
console.log(JSON.stringify(Object.fromEntries(reports)));
await relay.close();
