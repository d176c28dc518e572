// Quick matches and listed lobbies on relays that share a store, while seekers cancel and crash and relays fail.
import assert from 'node:assert/strict';
import { pass } from '../store/simulation.ts';
import { loseListWrites, planFault, strikeRelay } from './faults.ts';
import { poolOf } from './judge.ts';
import { ListedLobbies } from './listed-lobbies.ts';
import { Scenario } from './scenario.ts';

const FAULTS_MS = 10_000;
/** The longest fault, and then a lobby's timeout, after which a relay forgets an owner that it no longer hears. */
const SETTLE_MS = 20_000;
/** A seeker that loses power while loading costs the others the match's timeout, and so may the next one. */
const PATIENCE_MS = 150_000;
const STEP_MS = 2000;

function drawOptions(random, pools) {
  const pool = random.pick(pools);
  if (random.int(0, 3) > 0) return pool;
  return { ...pool, startAfterMs: random.pick([0, 1500, 6000]), minPlayers: random.int(1, pool.players) };
}

function plan(scenario, lobbies) {
  const { clock, random } = scenario;
  const sometimes = (count, act) => {
    for (let each = 0; each < count; each++) clock.at(random.int(20, FAULTS_MS), act);
  };
  const drawPool = () => ({ players: random.pick([2, 3, 4, 4]), queue: random.pick(['', 'ranked']) });
  const pools = [drawPool(), drawPool()];
  sometimes(random.int(4, 20), () => {
    const machine = { rttMs: random.pick([0, 30, 120, 400]), loadMs: random.pick([0, 0, 300, 2000]) };
    const seeker = scenario.seek(drawOptions(random, pools), machine);
    if (random.int(0, 2) === 0) planFault(scenario, seeker);
  });
  sometimes(random.int(0, 3), () => strikeRelay(scenario));
  sometimes(random.int(0, 8), () => lobbies.change());
  sometimes(random.int(0, 1), () => loseListWrites(scenario));
  lobbies.pollUntil(2 * FAULTS_MS);
}

/** Adds just enough seekers that all who are left can be paired. */
function fillPools(scenario) {
  const seeking = scenario.seekers.filter(({ isSeeking }) => isSeeking);
  for (const pool of new Set(seeking.map(poolOf))) {
    const waiting = seeking.filter((seeker) => poolOf(seeker) === pool);
    const { players, queue } = waiting[0].options;
    if (waiting.length >= players || waiting.some(({ stage }) => stage !== 'waiting')) continue;
    for (let count = waiting.length; count < players; count++) scenario.seek({ players, queue });
  }
}

/** Players stay until all of their line-up have played, so that nobody misses a match for being late to it. */
function leavePlayedMatches({ seekers, judge }) {
  const hasPlayed = ({ match, hasVanished }) => hasVanished || match?.turn > 0;
  for (const seeker of seekers)
    if (seeker.match && seeker.machine.isAlive && judge.lineUpOf(seeker).every(hasPlayed))
      seeker.match.leave();
}

/** Returns the kinds of thing that happened, and throws with the seed if a promise was broken. */
export async function runMatchmakingFaults(seed: number): Promise<Set<string>> {
  const scenario = new Scenario(seed);
  const { clock, hosting, judge, seekers } = scenario;
  const lobbies = new ListedLobbies(scenario);
  try {
    plan(scenario, lobbies);
    await pass(clock, FAULTS_MS + 1);
    scenario.note('the faults of relays end');
    hosting.heal();
    const isBusy = () => seekers.some(({ isSeeking, match }) => isSeeking || (match && !match.ending));
    for (
      let waitedMs = 0;
      waitedMs < SETTLE_MS || (waitedMs < PATIENCE_MS && isBusy());
      waitedMs += STEP_MS
    ) {
      await pass(clock, STEP_MS);
      judge.throwIfFailed();
      leavePlayedMatches(scenario);
      fillPools(scenario);
    }
    judge.conclude();
    await lobbies.conclude();
    for (const { id, context } of hosting.slots)
      assert.equal(context.metrics.counts.waiting, 0, `relay ${id} still counts someone as waiting`);
  } catch (cause) {
    throw scenario.explain(cause);
  }
  return judge.seen;
}
