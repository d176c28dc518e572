// What a failover of Redis costs a match: real servers, a relay and two players, all on loopback.
import { setTimeout as sleep } from 'node:timers/promises';
import { joinMatch, webSocket } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { startRelay } from 'lockstep-rts/server';
import { roomKey } from '../server/stores/store.ts';
import { FAILOVERS, startRedisPair } from '../test/server/redis-pair.ts';
import { ledger } from '../test/support/ledger.ts';
import type { Row } from './measure.ts';

const RUNS = 3;
/** The replica lacks this much of the match when it takes over. */
const LAG_MS = 1000;
const WATCH_MS = 6000;

/** The longest time between two turns, and how many played turns the new primary lacks at the end. */
async function play(kind?: (typeof FAILOVERS)[number]): Promise<{ gapMs: number; lost: number }> {
  const redis = await startRedisPair();
  const relay = await startRelay({ port: 0, redis: redis.url });
  const join = () => joinMatch(ledger, { transport: webSocket(relay.url), room: 'r', players: 2 });
  const matches = await Promise.all([join(), join()]);
  try {
    await sleep(1000);
    let gapMs = 0;
    let turnAtMs = performance.now();
    const note = (): void => {
      gapMs = Math.max(gapMs, performance.now() - turnAtMs);
      turnAtMs = performance.now();
    };
    matches[0].on('turn', note);
    if (kind) await redis.stopReplicating();
    await sleep(LAG_MS);
    if (kind) await redis.failOver(kind);
    await sleep(WATCH_MS);
    note();
    const played = matches[0].turn;
    const { ok, turn } = verifyReplay(ledger, await redis.read(`lockstep:{${roomKey('r')}}:log`));
    return { gapMs, lost: ok ? Math.max(0, played - turn) : played };
  } finally {
    for (const match of matches) match.leave();
    await relay.close();
    redis.stop();
  }
}

async function worstOf(kind?: (typeof FAILOVERS)[number]): Promise<{ gapMs: number; lost: number }> {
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
      what: `Longest wait for a turn when Redis's primary is ${kind}, worst of ${RUNS}`,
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
