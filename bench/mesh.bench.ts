// A mesh of four on virtual time, so every figure is the same on any machine. Each is the worst player's.
import { defineGame, field } from 'lockstep-rts';
import { viaMesh } from '../test/mesh/table.ts';
import type { LinkConditions } from '../testkit/network/virtual-path.ts';
import { playVirtually } from '../testkit/virtual-match.ts';
import type { Row } from './measure.ts';

const TURN_MS = 50;
const TURNS = 1200;
const SETTLED_TURN = 20_000 / TURN_MS;
/** None of these was used to tune the engine. */
const SEEDS = [101, 102, 103];

const dots = defineGame({
  name: 'dots',
  version: '1',
  turnMs: TURN_MS,
  commands: { move: { x: field.int(0, 1023), y: field.int(0, 1023) } },
  init: ({ players }) => ({ dots: players.map(() => ({ x: 0, y: 0 })) }),
  step(state, { commands }) {
    for (const { player, x, y } of commands) state.dots[player] = { x, y };
  },
});

function play(links: LinkConditions | LinkConditions[], seed: number) {
  let now = (): number => 0;
  const speeds: number[] = [];
  const { peers } = playVirtually(
    dots,
    {
      ...{ players: 4, turns: TURNS, links, seed },
      onMatch(match) {
        let settledAtMs = 0;
        match.on('turn', ({ turn }) => {
          if (turn === SETTLED_TURN) settledAtMs = now();
          if (turn === TURNS) speeds.push((100 * (TURNS - SETTLED_TURN) * TURN_MS) / (now() - settledAtMs));
        });
      },
    },
    (network, machines) => {
      now = () => network.clock.now();
      return viaMesh(network, machines);
    },
  );
  if (
    peers.some(
      (peer) =>
        peer.ending !== 'turns' ||
        peer.allHashes !== peers[0].allHashes ||
        peer.commandsApplied !== peer.commandsSent,
    )
  )
    throw new Error(`seed ${seed} did not play to one end: ${JSON.stringify(peers)}`);
  return { peers, speeds };
}

function worst(links: LinkConditions | LinkConditions[]) {
  const runs = SEEDS.map((seed) => play(links, seed));
  const peers = runs.flatMap((run) => run.peers);
  return {
    latencyMs: Math.max(...peers.map((peer) => peer.latencyMs.mean)),
    stalls: Math.max(...peers.map((peer) => peer.stallPercent)),
    bytes: Math.max(...peers.map((peer) => peer.bytesUpPerSecond)),
    speed: Math.min(...runs.flatMap((run) => run.speeds)),
  };
}

export default function meshBench(): Row[] {
  const clean = worst({ rttMs: 100 });
  // Two players' links average, so the longest round trip here is 200 ms.
  const uneven = worst([20, 60, 100, 300].map((rttMs) => ({ rttMs })));
  const lossy = worst({ rttMs: 100, loss: 0.25 });
  const far = worst({ rttMs: 2000, loss: 0.25 });
  const bursty = worst({ rttMs: 100, loss: 0.25, burstMs: 200 });
  const floor = (rttMs: number) => ({ against: 'one way and half a turn', theirs: (rttMs + TURN_MS) / 2 });
  const atMost = (ours: number, limit: number) => ({ ours, target: `at most ${limit}`, met: ours <= limit });
  const under = (ours: number, limit: number) => ({ ours, target: `under ${limit}`, met: ours < limit });
  const noLoss = (theirs: number) => ({ against: 'no loss', theirs });
  return [
    { what: 'Mesh, 100 ms, no loss: latency', unit: 'ms', ...atMost(clean.latencyMs, 110), ...floor(100) },
    {
      what: 'Mesh, up to 200 ms, no loss: latency',
      unit: 'ms',
      ...atMost(uneven.latencyMs, 160),
      ...floor(200),
    },
    {
      what: 'Mesh, 100 ms, 25% loss: latency',
      unit: 'ms',
      ...atMost(lossy.latencyMs, 180),
      ...noLoss(clean.latencyMs),
    },
    {
      what: 'Mesh, 100 ms, 25% loss: stalls',
      unit: '%',
      ...atMost(lossy.stalls, 1),
      ...noLoss(clean.stalls),
    },
    {
      what: 'Mesh, 100 ms, 25% loss: up a player',
      unit: 'B/s',
      ...atMost(lossy.bytes, 3470),
      ...noLoss(clean.bytes),
    },
    { what: 'Mesh, 2 s, 25% loss: latency', unit: 'ms', ...atMost(far.latencyMs, 1500), ...floor(2000) },
    {
      what: 'Mesh, 2 s, 25% loss: speed after 20 s',
      unit: '%',
      ours: far.speed,
      ...noLoss(clean.speed),
      target: 'at least 99',
      met: far.speed >= 99,
    },
    {
      what: 'Mesh, 100 ms, 25% loss in bursts of 200 ms: latency',
      unit: 'ms',
      ...atMost(bursty.latencyMs, 450),
      against: 'independent loss',
      theirs: lossy.latencyMs,
    },
    {
      what: 'Mesh, 100 ms, 25% loss in bursts of 200 ms: stalls',
      unit: '%',
      ...under(bursty.stalls, 3),
      against: 'independent loss',
      theirs: lossy.stalls,
    },
  ];
}
