import { setTimeout as sleep } from 'node:timers/promises';
import { startClients } from './crowd/clients.ts';
import { type Reading, TURN_MS } from './crowd/game.ts';
import type { Row } from './measure.ts';
import { startHost } from './relay/host.ts';

const PLAYERS = 64;
const SPECTATORS = 1000;
/** The room that the cost of reconnecting is compared with is this many times smaller. */
const SCALE = 4;
const SETTLE_MS = 4000;
const MEASURE_MS = 20_000;
const RETURN_MS = 60_000;

type Figure = 'turn' | 'stallMs' | 'bytesDown' | 'otherBytes' | 'welcomes' | 'atMs';

const gains = (figure: Figure, before: Reading[], after: Reading[]): number[] =>
  after.map((reading, index) => reading[figure] - before[index][figure]);

/** Of the slowest client, as a percentage. */
function pace(before: Reading[], after: Reading[]): number {
  const elapsedMs = gains('atMs', before, after);
  return Math.min(
    ...gains('turn', before, after).map((turns, at) => (100 * turns * TURN_MS) / elapsedMs[at]),
  );
}

async function play(playerCount: number, spectatorCount: number) {
  const host = await startHost({ limits: { spectators: SPECTATORS } });
  const [players, spectators] = await Promise.all([
    startClients({ url: host.url, count: playerCount, spectator: false }),
    startClients({ url: host.url, count: spectatorCount, spectator: true }),
  ]);
  const everyone = async (call: 'read' | 'cut'): Promise<Reading[]> =>
    (await Promise.all([players[call](), spectators[call]()])).flat();
  try {
    await players.join();
    await sleep(SETTLE_MS);
    const early = await players.read();
    await sleep(SETTLE_MS);
    const alone = await players.read();
    await spectators.join();
    await sleep(SETTLE_MS);
    const watched = await players.read();

    const before = await everyone('read');
    const [cpuBefore, startMs] = [await host.cpuMicros(), performance.now()];
    await sleep(MEASURE_MS);
    const cpuPercent = ((await host.cpuMicros()) - cpuBefore) / (performance.now() - startMs) / 10;

    const cut = await everyone('cut');
    const cutAtMs = performance.now();
    const goal = Math.max(...cut.map(({ turn }) => turn)) + 1000 / TURN_MS;
    const isBack = ({ turn, welcomes, sawDrop }: Reading, index: number): boolean =>
      turn >= goal && welcomes > cut[index].welcomes && !sawDrop;
    let back = cut;
    while (!back.every(isBack) && performance.now() - cutAtMs < RETURN_MS) {
      await sleep(250);
      back = await everyone('read');
    }
    return {
      stallAloneMs: Math.max(...gains('stallMs', early, alone)),
      stallMs: Math.max(...gains('stallMs', alone, watched)),
      arrivalBytes: Math.max(...gains('otherBytes', alone, watched)),
      playersPace: pace(before.slice(0, playerCount), cut.slice(0, playerCount)),
      spectatorsPace: pace(before.slice(playerCount), cut.slice(playerCount)),
      cpuPercent,
      returnBytes: gains('bytesDown', cut, back).reduce((sum, bytes) => sum + bytes),
      returnMs: performance.now() - cutAtMs,
      dropped: back.filter((reading, index) => !isBack(reading, index)).length,
    };
  } finally {
    players.stop();
    spectators.stop();
    await host.stop();
  }
}

export default async function bench(): Promise<Row[]> {
  const small = await play(PLAYERS / SCALE, SPECTATORS / SCALE);
  const full = await play(PLAYERS, SPECTATORS);
  const atPace = (what: string, ours: number): Row => ({
    ...{ what, unit: '%', ours },
    ...{ target: 'at least 99%', met: ours >= 99 },
  });
  return [
    atPace(`Pace of the slowest of ${PLAYERS} players`, full.playersPace),
    atPace('Pace of the slowest of their 1,000 spectators', full.spectatorsPace),
    {
      what: 'Relay CPU for that room, of one core',
      unit: '%',
      ours: full.cpuPercent,
      target: 'under one core',
      met: full.cpuPercent < 100,
    },
    {
      what: 'Most that a player stalls while the spectators arrive',
      unit: 'ms',
      ours: full.stallMs,
      against: `in the ${SETTLE_MS / 1000} s before`,
      theirs: full.stallAloneMs,
      target: 'none',
      met: full.stallMs === 0,
    },
    {
      what: 'Most that their arrival costs a player, up and down',
      unit: 'kB',
      ours: full.arrivalBytes / 1000,
      target: 'under 10 kB',
      met: full.arrivalBytes < 10_000,
    },
    {
      what: 'Sent by the relay when all reconnect at once',
      unit: 'MB',
      ours: full.returnBytes / 1e6,
      against: 'a quarter as many',
      theirs: small.returnBytes / 1e6,
      target: `at most ${SCALE ** 2}×`,
      met: full.returnBytes <= SCALE ** 2 * small.returnBytes,
    },
    {
      what: 'Until all of them have played another second',
      unit: 'ms',
      ours: full.returnMs,
      against: 'a quarter as many',
      theirs: small.returnMs,
    },
    { what: 'Dropped meanwhile', unit: '', ours: full.dropped, target: 'none', met: full.dropped === 0 },
  ];
}
