// What a failover of Redis costs its matches: real servers, two relays and their players, all on loopback.
import { setTimeout as sleep } from 'node:timers/promises';
import { joinMatch, type Match, webSocket } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { startRelay } from 'lockstep-rts/server';
import { roomKey } from '../server/stores/store.ts';
import { FAILOVERS, startRedisPair } from '../test/server/redis-pair.ts';
import { ledger } from '../test/support/ledger.ts';
import type { Row } from './measure.ts';

const RUNS = 3;
const MATCHES = 10;
/** The replica lacks this much of each match when it takes over. */
const LAG_MS = 1000;
/** A run ends when every match has played this many turns since the failover, or after `GIVE_UP_MS`. */
const WATCHED_TURNS = 40;
const GIVE_UP_MS = 15_000;

type Failover = (typeof FAILOVERS)[number];
/** The longest time between two turns, and how many played turns the new primary lacks at the end. */
type Cost = { gapMs: number; lost: number };

/** Returns a function that gives the longest time that the match has gone without a turn. */
function watchGaps(match: Match<typeof ledger>): () => number {
  let longestMs = 0;
  let turnAtMs = performance.now();
  const longestSoFar = (): number => Math.max(longestMs, performance.now() - turnAtMs);
  match.on('turn', () => {
    longestMs = longestSoFar();
    turnAtMs = performance.now();
  });
  return longestSoFar;
}

async function play(kind?: Failover): Promise<Cost> {
  const redis = await startRedisPair();
  const relays = await Promise.all([0, 1].map(() => startRelay({ port: 0, redis: redis.url })));
  // A match has a player on each relay, so one of the two is piped.
  const seats = Array.from({ length: MATCHES }, (_, n) =>
    relays.map(({ url }) => ({ url, room: `r${n}` })),
  ).flat();
  const matches = await Promise.all(
    seats.map(({ url, room }) => joinMatch(ledger, { transport: webSocket(url), room, players: 2 })),
  );
  try {
    await sleep(1000);
    const gaps = matches.map(watchGaps);
    if (kind) await redis.stopReplicating();
    await sleep(LAG_MS);
    const goals = matches.map(({ turn }) => turn + WATCHED_TURNS);
    const giveUpAtMs = performance.now() + GIVE_UP_MS;
    if (kind) await redis.failOver(kind);
    while (matches.some(({ turn }, n) => turn < goals[n]) && performance.now() < giveUpAtMs) await sleep(50);
    const gapMs = Math.max(...gaps.map((longestSoFar) => longestSoFar()));
    const played = new Map(seats.map(({ room }, n) => [room, matches[n].turn]));
    let lost = 0;
    for (const [room, turns] of played) {
      const stored = verifyReplay(ledger, await redis.read(`lockstep:{${roomKey(room)}}:log`));
      lost += stored.ok ? Math.max(0, turns - stored.turn) : turns;
    }
    return { gapMs, lost };
  } finally {
    for (const match of matches) match.leave();
    await Promise.all(relays.map((relay) => relay.close()));
    redis.stop();
  }
}

async function worstOf(kind?: Failover): Promise<Cost> {
  const worst = { gapMs: 0, lost: 0 };
  for (let run = 0; run < RUNS; run++) {
    const { gapMs, lost } = await play(kind);
    worst.gapMs = Math.max(worst.gapMs, gapMs);
    worst.lost += lost;
  }
  return worst;
}

export default async function bench(): Promise<Row[]> {
  const calm = await worstOf();
  const rows: Row[] = [];
  let lost = 0;
  for (const kind of FAILOVERS) {
    const worst = await worstOf(kind);
    lost += worst.lost;
    rows.push({
      what: `Longest wait for a turn when Redis's primary is ${kind}`,
      unit: 'ms',
      ours: worst.gapMs,
      against: 'no failover',
      theirs: calm.gapMs,
      target: 'at most 5 s',
      met: worst.gapMs <= 5000,
    });
  }
  const what = `Turns missing from the store after those failovers, each to a replica ${LAG_MS / 1000} s behind`;
  return [...rows, { what, unit: '', ours: lost, target: 'none', met: lost === 0 }];
}
