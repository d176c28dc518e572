import { ColliderDesc, RigidBodyDesc, World } from '@dimforge/rapier2d-deterministic-compat';
import { createRandom, createSimulation, defineGame, prepare } from 'lockstep-rts';
import { openReplay, type Recording, record } from 'lockstep-rts/replay';
import { virtualMatch } from 'lockstep-rts/testing';
import crates from '../examples/libraries/rapier/game.ts';
import { glue } from '../examples/libraries/rapier/glue.ts';
import type { Row } from './measure.ts';

const BODIES = 2000;
const SIDE = 256;
const SEEKS = 100;
/** A game with a digest hashes its whole state once in this many turns, so means are over a multiple of it. */
const WHOLE_HASH_TURNS = 40;

/** The mean milliseconds a turn of each job. Jobs take turns, so that noise falls on all alike. */
function meanTurns(jobs: readonly (() => unknown)[], rounds: number): number[] {
  const totals = jobs.map(() => 0);
  for (let turn = -WHOLE_HASH_TURNS; turn < rounds * WHOLE_HASH_TURNS; turn++) {
    jobs.forEach((job, index) => {
      const start = performance.now();
      job();
      if (turn >= 0) totals[index] += performance.now() - start;
    });
  }
  return totals.map((total) => total / (rounds * WHOLE_HASH_TURNS));
}

function row(what: string, ours: number, against: string, theirs: number, most: number): Row {
  return { what, unit: 'ms', ours, against, theirs, target: `at most ${most}×`, met: ours <= most * theirs };
}

/** Balls in a closed box, none of which may sleep. With gravity they pile up; without, they fly about. */
function boxOfBalls(gravity: number): World {
  const world = new World({ x: 0, y: gravity });
  const random = createRandom(1);
  const half = gravity === 0 ? 100 : 40;
  for (const side of [-half, half]) {
    world.createCollider(ColliderDesc.cuboid(half, 1).setTranslation(0, side));
    world.createCollider(ColliderDesc.cuboid(1, half).setTranslation(side, 0));
  }
  for (let ball = 0; ball < BODIES; ball++) {
    const [x, y] = [ball % 45, Math.floor(ball / 45)].map((place) => ((place - 22) * half) / 24);
    const body = RigidBodyDesc.dynamic().setTranslation(x, y).setCanSleep(false);
    body.setLinvel(random.int(-5, 5), random.int(-5, 5));
    world.createCollider(ColliderDesc.ball(0.5).setRestitution(gravity ? 0 : 1), world.createRigidBody(body));
  }
  return world;
}

async function rapierRow(scene: string, gravity: number): Promise<Row> {
  const game = defineGame({
    ...glue,
    name: 'balls',
    version: '1',
    commands: {},
    init: () => ({ world: boxOfBalls(gravity) }),
    step: ({ world }) => world.step(),
  });
  await prepare(game);
  const [simulation, bare] = [createSimulation(game, { players: 2 }), boxOfBalls(gravity)];
  const [ours, theirs] = meanTurns([() => simulation.step(), () => bare.step()], 15);
  simulation.dispose();
  bare.free();
  return row(
    `a turn of Rapier, 2,000 bodies ${scene}, every position in the digest`,
    ours,
    'its physics alone',
    theirs,
    1.8,
  );
}

function tileRow(): Row {
  const plain = defineGame({
    name: 'tiles',
    version: '1',
    commands: {},
    init: ({ random }) => ({
      tiles: Array.from({ length: SIDE }, () =>
        Array.from({ length: SIDE }, () => ({
          terrain: random.int(0, 3),
          ore: random.int(0, 500),
          owner: -1,
        })),
      ),
      miners: Array.from({ length: 100 }, () => ({
        x: random.int(0, SIDE - 1),
        y: random.int(0, SIDE - 1),
        ore: 0,
      })),
    }),
    step({ tiles, miners }, { random }) {
      for (const miner of miners) {
        miner.x = (miner.x + random.int(0, 1)) % SIDE;
        const tile = tiles[miner.y][miner.x];
        const mined = Math.min(tile.ore, 5);
        tile.ore -= mined;
        miner.ore += mined;
      }
    },
  });
  const simulations = [defineGame({ ...plain, digest: ({ miners }) => miners }), plain].map((game) =>
    createSimulation(game, { players: 2 }),
  );
  const [ours, theirs] = meanTurns(
    simulations.map((simulation) => () => simulation.step()),
    5,
  );
  return row('a turn of 256 × 256 tile objects, with a digest', ours, 'the same game without', theirs, 0.1);
}

async function seekRow(): Promise<Row> {
  const recordings: Recording[] = [];
  await prepare(crates);
  virtualMatch(crates, { onMatch: (match) => recordings.push(record(match, { keyframeTurns: 50 })) });
  const live = new Set<World>();
  const made = (world: World): World => {
    live.add(world);
    return world;
  };
  const { world: codec } = glue.codecs;
  const counted = defineGame({
    ...crates,
    init(context) {
      const state = crates.init(context);
      made(state.world);
      return state;
    },
    codecs: {
      ...glue.codecs,
      world: {
        ...codec,
        load: (bytes: Uint8Array) => made(codec.load(bytes)),
        dispose(world: World) {
          live.delete(world);
          codec.dispose(world);
        },
      },
    },
  });
  const replay = openReplay(counted, recordings[0].bytes());
  const random = createRandom(1);
  for (let seek = 0; seek < SEEKS; seek++) replay.seek(random.int(0, replay.info.lastTurn));
  const shown = live.delete(replay.state.world);
  const what = `Rapier worlds left undisposed after ${SEEKS} seeks, besides the one shown`;
  return { what, unit: '', ours: live.size, target: 'none', met: shown && live.size === 0 };
}

export default async function bench(): Promise<Row[]> {
  return [await rapierRow('in a pile', -10), await rapierRow('in flight', 0), tileRow(), await seekRow()];
}
