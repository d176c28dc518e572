import { RoomRegistry } from '../engine/room/registry.ts';
import skirmish, { bot, type State } from '../examples/skirmish/index.ts';
import { autopilot } from '../examples/tanks/driver.ts';
import { type Scene, tanks } from '../examples/tanks/game.ts';
import { defineGame, field, type Game, joinMatch, joinView, predict, referee } from '../exports/index.ts';
import { interruptible, vmInterrupter } from '../server/rooms/referee-guard.ts';
import { createRandom, type Random } from '../sim/numbers/random.ts';
import { specFor, World } from '../sim/world.ts';
import { VirtualNetwork } from '../testkit/network/virtual-network.ts';
import { quantile, type Row } from './measure.ts';

const MODELS = ['lockstep', 'prediction', 'refereed', 'thin', 'thin with predictView'] as const;
type Model = (typeof MODELS)[number];
const RTT_MS = 100;
const SEED = 1;

interface Scenario {
  readonly name: string;
  readonly game: Game;
  readonly options?: unknown;
  readonly seconds: number;
  /** A player's orders for a turn. It goes by the view, so that it plays alike in every model. */
  orders(view: unknown, player: number, turn: number, random: Random): readonly unknown[];
}

/** The wall clock also counts other programs, and the process's clock other threads, so the lesser is taken. */
function cpuMs(job: () => void): number {
  const usage = process.cpuUsage();
  const startedAtMs = performance.now();
  job();
  const wallMs = performance.now() - startedAtMs;
  const { user, system } = process.cpuUsage(usage);
  return Math.min(wallMs, (user + system) / 1000);
}

/** Two players on the virtual network. The relay's processor time is counted: its messages and its timers. */
async function seat(model: Model, game: Game, options?: unknown) {
  const network = new VirtualNetwork(SEED);
  const { machine } = network.relay;
  const meter = { relayMs: 0 };
  const counted =
    <Input>(job: (input: Input) => void) =>
    (input?: Input): void => {
      meter.relayMs += cpuMs(() => job(input as Input));
    };
  const isThin = model.startsWith('thin');
  const judge = isThin || model === 'refereed' ? interruptible(referee(game, { seed: SEED })) : undefined;
  const clock = {
    now: () => machine.now(),
    after: (ms: number, job: () => void) => machine.after(ms, counted(job)),
  };
  const registry = new RoomRegistry(clock, (hello) => ({ referee: judge?.forRoom(hello) }));
  network.relay = {
    machine,
    accept(link) {
      const events = registry.accept(link);
      return { ...events, message: counted(events.message) };
    },
  };
  const join = async (seat: number) => {
    const transport = network.transport(network.machine({ rttMs: RTT_MS }));
    const given = { transport, room: 'bench', players: 2, seat, options };
    if (isThin) {
      const match = await joinView(game, given);
      return { match, view: () => (model === 'thin' ? match.view : match.predicted) };
    }
    const match = await joinMatch(game, { ...given, seed: SEED });
    const shown = model === 'prediction' ? predict(match) : match;
    return { match, view: () => game.view?.(shown.state, seat, match.setup) };
  };
  return { clock: network.clock, meter, players: await network.clock.until(Promise.all([0, 1].map(join))) };
}

const counter = defineGame({
  name: 'counter',
  version: '1',
  commands: { add: { amount: field.int(0, 1) } },
  init: () => ({ count: 0 }),
  step(state, { commands }) {
    state.count += commands.length;
  },
  view: ({ count }) => ({ count }),
  predictView(view, pending) {
    view.count += pending.length;
  },
});

/** From `send`, at any moment within a turn, until the sender can draw its effect. */
async function latencyMs(model: Model): Promise<number> {
  const { clock, players } = await seat(model, counter as Game);
  const [{ match, view }] = players;
  const random = createRandom(SEED);
  const sends = 100;
  let totalMs = 0;
  clock.run(2000);
  for (let count = 1; count <= sends; count++) {
    clock.run(200 + 50 * random.float());
    const sentAtMs = clock.now();
    match.send({ type: 'add', amount: 1 });
    clock.run(5000, () => (view() as { count: number }).count === count);
    totalMs += clock.now() - sentAtMs;
  }
  return totalMs / sends;
}

async function costs(model: Model, { game, options, seconds, orders }: Scenario) {
  const { clock, meter, players } = await seat(model, game, options);
  for (const [player, { match, view }] of players.entries()) {
    const random = createRandom(player);
    match.on('turn', ({ turn }) => {
      for (const order of orders(view(), player, turn, random)) match.send(order as never);
    });
  }
  clock.run(250 * seconds);
  meter.relayMs = 0;
  clock.run(1000 * seconds);
  const [{ match }] = players;
  if (match.ending) throw new Error(`the ${model} match stopped: ${match.ending.reason}`);
  return { bytes: match.stats.bytesDownPerSecond, cpu: meter.relayMs / seconds / 10 };
}

const army = { units: 400, endless: true };
const { setup } = new World(skirmish as Game, specFor({ players: 2, seed: SEED, options: army }));
const SCENARIOS: readonly Scenario[] = [
  {
    name: 'two tanks',
    game: tanks as Game,
    seconds: 18,
    orders: (view, player, turn) => [autopilot(view as Scene, player, turn)],
  },
  {
    name: 'skirmish with 400 units',
    game: skirmish as Game,
    options: army,
    seconds: 9,
    orders: (view, player, turn, random) =>
      bot({ state: view as State, setup: setup as never, player, turn, random }) ?? [],
  },
];

/** Each model beside plain lockstep. */
function rows(what: string, unit: string, figures: Map<Model, number>): Row[] {
  const theirs = figures.get('lockstep');
  return [...figures]
    .slice(1)
    .map(([model, ours]) => ({ what: `${model}: ${what}`, unit, ours, against: 'lockstep', theirs }));
}

export default async (): Promise<Row[]> => {
  const latencies = new Map<Model, number>();
  for (const model of MODELS) latencies.set(model, await latencyMs(model));
  const all = rows(`own input to screen at a ${RTT_MS} ms round trip`, 'ms', latencies);
  for (const scenario of SCENARIOS) {
    const [bytes, cpu] = [new Map<Model, number>(), new Map<Model, number>()];
    // The first round only warms the code up.
    for (const model of MODELS.slice(1, 4))
      await costs(model, { ...scenario, seconds: scenario.seconds / 3 });
    for (const model of MODELS.slice(0, 4)) {
      const cost = await costs(model, scenario);
      bytes.set(model, cost.bytes);
      cpu.set(model, cost.cpu);
    }
    all.push(
      ...rows(`down to a player, ${scenario.name}`, 'B/s', bytes),
      ...rows(`server CPU, ${scenario.name}`, '% of a core', cpu),
    );
  }
  const interrupter = vmInterrupter();
  const guardMs = quantile(
    Array.from({ length: 1000 }, () => cpuMs(() => interrupter(() => {}, 2000))),
    0.5,
  );
  return [
    ...all,
    {
      what: 'server CPU of the guard against rules that never return, a call',
      unit: 'µs',
      ours: 1000 * guardMs,
    },
  ];
};
