// Many clients that ask two relay processes on one Redis for quick matches, while one of the two is killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineGame, quickMatch, webSocket } from 'lockstep-rts';
import { WebSocket } from 'ws';
import { startRedis } from '../server/redis-server.ts';
import { ledger } from './ledger.ts';

export const PLAYERS = 4;
/** One process plays every client, so the turns are long. */
const game = defineGame({ ...ledger, turnMs: 200 });
const PLAYED_TURNS = 5;
const GIVE_UP_MS = 90_000;

async function startRelayProcess(redisUrl: string) {
  const command = ['cli/main.ts', 'relay', '--json', '--port', '0', '--redis', redisUrl];
  const child = spawn(process.execPath, ['--import=tsx', '--conditions=lockstep-source', ...command], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const relay = { child, url: '', runsQueues: false };
  createInterface(child.stderr).on('line', (line) => {
    relay.runsQueues ||= line.includes('this relay runs the queues');
  });
  const exited = once(child, 'exit').then(() => ['{}']);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
  relay.url = JSON.parse(line).url;
  return relay;
}

/** How many clients are in a match whose every seat is played by the client that its setup names. */
function countInFullMatches(matches): number {
  const isSeated = (id, seat, room) => {
    const match = matches[id];
    return match?.room === room && match.player === seat && match.turn >= PLAYED_TURNS && !match.ending;
  };
  const isFull = ({ setup, room, state }) =>
    setup.playerData.length === PLAYERS &&
    state.comings === 0 &&
    setup.playerData.every((id, seat) => isSeated(id, seat, room));
  return matches.filter((match, id) => match && isSeated(id, match.player, match.room) && isFull(match))
    .length;
}

/**
 * The clients arrive evenly over `arrivalMs`. `victim` says whether the relay that runs the queues is killed, or the
 * other, or neither. That happens once 40% of the clients have been paired. Each client's links go to the two relays
 * in turn, as through a balancer that never notices the death.
 */
export async function quickCrowd(clients: number, arrivalMs: number, victim?: 'matchmaker' | 'other') {
  const redis = await startRedis();
  const relays = await Promise.all([0, 1].map(() => startRelayProcess(redis.url)));
  const matches = Array(clients).fill(undefined);
  const outcome = { waitsMs: [] as number[], errors: [] as string[], pairings: 0, wasKilled: false };

  const onProgress = ({ stage }) => {
    if (stage !== 'starting' || ++outcome.pairings < 0.4 * clients || !victim || outcome.wasKilled) return;
    if (!relays.some(({ runsQueues }) => runsQueues)) return;
    const doomed = relays.find(({ runsQueues }) => runsQueues === (victim === 'matchmaker'));
    outcome.wasKilled = doomed.child.kill('SIGKILL');
  };
  const seek = async (id: number) => {
    await sleep((id * arrivalMs) / clients);
    let links = id;
    const transport = webSocket(relays[0].url, { connect: () => new WebSocket(relays[links++ % 2].url) });
    const signal = AbortSignal.timeout(GIVE_UP_MS);
    const startMs = performance.now();
    matches[id] = await quickMatch(game, { transport, players: PLAYERS, data: id, onProgress, signal });
    matches[id].on('end', ({ error }) => error && outcome.errors.push(error.message));
    outcome.waitsMs.push(performance.now() - startMs);
  };

  try {
    await Promise.all(matches.map((_, id) => seek(id).catch(({ message }) => outcome.errors.push(message))));
    // Also the matches that were running on the dead relay must go on.
    const goals = matches.map((match) => match?.turn + PLAYED_TURNS);
    const giveUpAtMs = performance.now() + GIVE_UP_MS;
    const isBehind = (match, id) => match && !match.ending && match.turn < goals[id];
    while (matches.some(isBehind) && performance.now() < giveUpAtMs) await sleep(100);
    const goingOn = matches.map((match, id) => (isBehind(match, id) ? undefined : match));
    return { ...outcome, inFullMatches: countInFullMatches(goingOn) };
  } finally {
    for (const match of matches) match?.leave();
    for (const { child } of relays) child.kill('SIGKILL');
    redis.stop();
  }
}
