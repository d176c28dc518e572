// One seed drives a mesh and its faults. First safety is checked, then the network heals and progress is demanded.
import { defineGame, field } from 'lockstep-rts';
import type { MeshSource } from '../../engine/mesh/mesh-source.ts';
import { startPeer } from '../../match/join.ts';
import { joinRequest } from '../../match/request.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';

const TIMEOUT_MS = 1000;
const HEALING_MS = 45_000;
const SUDDEN = ['one-way cut', 'mute', 'mute', 'isolate', 'partition', 'crash', 'restart', 'leave'];

/** Each program numbers its commands, and the rules count any that is not the next. */
const numbers = defineGame({
  name: 'numbers',
  version: '1',
  turnMs: 200,
  commands: { count: { life: field.int(0, 63), n: field.int(0, 4095) }, finish: {} },
  init: () => ({ mix: 0, last: [] as number[], misplaced: 0 }),
  step(state, { commands, joined, left, end }) {
    for (const seat of [...joined, ...left.map(({ player }) => 8 + player)])
      state.mix = (state.mix * 31 + seat + 1) | 0;
    for (const command of commands) {
      if (command.type === 'finish') end();
      else {
        while (state.last.length <= command.life) state.last.push(0);
        if (command.n !== state.last[command.life] + 1) state.misplaced++;
        state.last[command.life] = command.n;
      }
    }
  },
});

const summary = ({ members, log }) => `${members.map(({ seat }) => seat)} ${log.after + log.turns.length}`;

function demand(stalls, message) {
  if (!stalls) throw new Error(message);
}

/** One run of a program, and what it saw. */
class Life {
  match;
  peer;
  sent = 0;
  hasLeft = false;
  /** The turns that it ran, split wherever it took a snapshot. */
  stretches: { turn: number; checksum: number }[][] = [[]];

  constructor(
    readonly id: number,
    readonly seat: number,
    readonly machine,
  ) {}

  get mesh() {
    return (this.peer.source as MeshSource).started;
  }

  get isRunning() {
    return this.machine.isAlive && !this.peer.ending;
  }

  get isPlaying() {
    return this.isRunning && this.match !== undefined;
  }
}

class Trial {
  readonly random;
  readonly network;
  readonly datagrams;
  readonly lives: Life[] = [];
  readonly story: string[] = [];
  readonly players;
  /** In some trials the match ends while the faults last. */
  readonly turns;
  readonly agreed = new Map<number, number>();
  /** The seats that departed on a turn, by the turn and its checksum. */
  readonly departures = new Map<string, number[]>();
  readonly views = new Map();
  readonly problems: string[] = [];
  isSending = true;

  constructor(seed) {
    const random = createRandom(`mesh faults ${seed}`);
    this.random = random;
    this.network = new VirtualNetwork(seed);
    this.datagrams = new VirtualDatagrams(this.network);
    this.datagrams.duplication = random.pick([0, 0.1]);
    this.datagrams.reordering = random.pick([0, 0.2]);
    this.players = random.chance(0.01) ? 8 : random.pick([2, 3, 3, 3, 3, 4, 4, 4, 5]);
    this.turns = random.chance(0.1) ? random.int(3, 15) : 0;
    for (let seat = 0; seat < this.players; seat++) this.start(seat, false);
  }

  get running() {
    return this.lives.filter((life) => life.isRunning);
  }

  start(seat, returns) {
    const { network, random, players, turns } = this;
    const skew = { offsetMs: random.int(0, 1e6), rate: 1 + random.int(-5, 5) / 1000 };
    const machine = network.machine({ rttMs: random.pick([2, 30, 100, 200]) }, skew);
    const life = new Life(this.lives.length, seat, machine);
    this.lives.push(life);
    const request = joinRequest(numbers, { room: 'r', players, seat, seed: 1, turns, timeoutMs: TIMEOUT_MS });
    Object.assign(request.hello, {
      secret: `secret ${seat}`,
      incarnation: life.id + 1,
      claim: returns ? 'return' : 'new',
    });
    const transport = meshTransport(
      dialStream(machine, () => network.relay),
      this.datagrams.connector(machine),
      machine,
    );
    const started = (match) => {
      life.match = match;
      match.on('end', () => {});
      this.keepSending(life);
    };
    life.peer = startPeer(numbers, request, { transport }, { started, failed() {} });
    this.observe(life);
  }

  observe(life) {
    const { events } = life.peer;
    events.on('ran', ({ turn, entries }) => {
      const { checksum, state } = life.peer.playhead.world;
      life.stretches.at(-1).push({ turn, checksum });
      const departed = entries.filter(({ kind }) => kind === 'departure').map(({ player }) => player);
      if (departed.length > 0) this.departures.set(`${turn} ${checksum}`, departed);
      if (state.misplaced > 0)
        this.problems.push(`turn ${turn} has a command twice, out of order, or after a lost one`);
    });
    events.on('agreed', ({ turn, checksum }) => {
      if ((this.agreed.get(turn) ?? checksum) !== checksum)
        this.problems.push(`two hashes were agreed for turn ${turn}`);
      this.agreed.set(turn, checksum);
    });
    events.on('reset', () => life.stretches.push([]));
    events.on('desync', ({ message }) => this.problems.push(message));
  }

  keepSending(life) {
    life.machine.after(this.random.int(1, 700), () => {
      if (!this.isSending || !life.isPlaying) return;
      life.match.send({ type: 'count', life: life.id, n: ++life.sent });
      this.keepSending(life);
    });
  }

  run(durationMs, isDone?) {
    const isMet = this.network.clock.run(durationMs, isDone);
    for (const { epoch } of this.lives.flatMap((life) => life.mesh?.peers ?? [])) {
      const known = this.views.get(epoch.number) ?? epoch;
      this.views.set(epoch.number, known);
      demand(known === epoch || summary(known) === summary(epoch), `decision ${epoch.number} was made twice`);
    }
    demand(this.problems.length === 0, this.problems[0]);
    return isMet;
  }

  /** Like `run`, for a condition that is too costly to test after every event. */
  await(durationMs, isDone) {
    for (let ms = 0; ms < durationMs && !isDone(); ms += 100) this.run(100);
    return isDone();
  }

  injure(victim?: Life) {
    const { random, datagrams, network } = this;
    const [one, ...rest] = random
      .shuffle(this.running)
      .sort((a, b) => Number(b === victim) - Number(a === victim));
    if (rest.length === 0) return;
    const machines = [one, ...rest].map(({ machine }) => machine);
    const [machine, other] = machines;
    const half = random.int(1, machines.length - 1);
    const faults = {
      'one-way cut': () => datagrams.cut(machine, other),
      'pair cut': () => datagrams.partition([machine], [other]),
      mute: () => machines.map((each) => datagrams.cut(machine, each)),
      deaf: () => machines.map((each) => datagrams.cut(each, machine)),
      partition: () => datagrams.partition(machines.slice(0, half), machines.slice(half)),
      isolate: () => datagrams.partition([machine], machines.slice(1)),
      'broken link': () => one.mesh?.peers.connectionTo(rest[0].seat).hangUp(),
      freeze: () => machine.spend(random.int(200, 2500)),
      crash: () => machine.crash(random.chance(0.5)),
      restart: () => {
        machine.crash(random.chance(0.5));
        network.clock.after(random.int(0, 1500), () => this.start(one.seat, true));
      },
      leave: () => {
        one.hasLeft = true;
        one.peer.stop('left');
      },
      'relay crash': () => network.relay.machine.crash(random.chance(0.5)),
      pause: () => {
        one.match?.pause();
        other.after(random.int(0, 1500), () => rest[0].match?.resume());
      },
      speed: () => one.match?.setSpeed(random.pick([0.5, 1.5])),
      heal: () => datagrams.heal(),
    };
    const name = random.pick(victim ? SUDDEN : Object.keys(faults));
    this.story.push(
      `${Math.round(network.clock.now())} ms: ${name} ${[one, ...rest].map(({ seat }) => seat)} (${half})`,
    );
    faults[name]();
  }

  abuse() {
    const { random } = this;
    this.run(5000, () => this.lives.every((life) => life.match));
    const conditions = { loss: random.pick([0, 0, 0.1, 0.3]), jitterMs: random.pick([0, 20]) };
    for (const { machine } of this.lives) Object.assign(machine.conditions, conditions);
    this.run(random.int(0, 1000));
    let victim: Life | undefined;
    for (let count = random.int(1, 4); count > 0; count--) {
      this.injure(victim);
      victim = this.awaitWeakMoment();
    }
  }

  /** Most later faults strike while the members are deciding about an earlier one. Returns whom to strike. */
  awaitWeakMoment() {
    const { random, lives } = this;
    const newest = Math.max(...lives.map((life) => life.mesh?.peers.epoch.number ?? 0));
    const isWeak = random.pick([
      () => true,
      (mesh) => mesh.session.membership.consensus.hasPromised,
      (mesh) => mesh.session.membership.consensus.accepted,
      // It has decided, and has told nobody yet.
      (mesh) => mesh.peers.epoch.number > newest,
    ]);
    const find = () => lives.find((life) => life.isRunning && life.mesh && isWeak(life.mesh));
    this.run(TIMEOUT_MS + 800, find);
    const victim = find();
    if (random.chance(0.5) && victim?.mesh.session.membership.consensus.requestedAtMs !== undefined)
      return victim;
    if (victim && victim.mesh.peers.epoch.number > newest) return victim;
    this.run(random.int(0, random.pick([10, 150, 400, 1500])));
    return undefined;
  }

  heal() {
    this.datagrams.heal();
    for (const { machine } of this.lives) machine.conditions.loss = 0;
    // Long enough for every restart and resume that is still to come.
    if (this.story.some((connection) => /restart|pause/.test(connection))) this.run(1500);
    this.isSending = false;
    const hasAll = ({ match, machine, mesh }) =>
      match.pending.length === 0 &&
      match.status.kind === 'playing' &&
      machine.trueMs <= this.network.clock.now() &&
      mesh.session.membership.consensus.requestedAtMs === undefined;
    const isWhole = () => {
      const { running } = this;
      for (const life of running) if (life.match?.status.kind === 'paused') life.match.resume();
      const views = new Set(running.map((life) => life.mesh?.peers.epoch.number));
      return views.size <= 1 && running.every((life) => life.isPlaying && hasAll(life));
    };
    demand(this.await(HEALING_MS, isWhole), 'the match did not recover');
    this.running[0]?.match.send({ type: 'finish' });
    demand(
      this.await(HEALING_MS, () => this.running.length === 0),
      'the match did not end',
    );
  }

  /** Whether crashes took the last membership's quorum, or every copy of its state, so that stopping is right. */
  isDoomed() {
    // A decision that crashed with its maker may need the quorum before it to be found again.
    const meshes = this.lives.flatMap((life) => (life.machine.isAlive && life.mesh) || []);
    const [epoch] = meshes.map(({ peers }) => peers.epoch).sort((a, b) => b.number - a.number);
    if (!epoch) return true;
    const members = epoch.members.map(({ seat, incarnation: run }) =>
      this.lives.find((life) => life.seat === seat && (run === 0 || run === life.id + 1)),
    ) as Life[];
    // A farewell that reached nobody is as good as a crash.
    const isExcused = (life) =>
      life.hasLeft &&
      this.lives.some(
        (other) =>
          other.machine.isAlive &&
          !other.hasLeft &&
          other.mesh?.peers.leaveNotices.some(({ seat }) => seat === life.seat),
      );
    const voters = members.filter((life) => !isExcused(life));
    const alive = voters.filter((life) => life.machine.isAlive && !life.hasLeft);
    const hasQuorum =
      2 * alive.length > voters.length || (2 * alive.length === voters.length && alive[0] === voters[0]);
    const hasState = (life) => life.match && life.mesh.session.exchange.ranTurn > 0;
    return !hasQuorum || !alive.some((life) => hasState(life) || (life.match && epoch.number === 0));
  }

  judge() {
    const { lives } = this;
    const stayers = lives.filter((life) => life.machine.isAlive && !life.hasLeft);
    const finishers = stayers.filter(({ peer }) => ['finished', 'turns'].includes(peer.ending.reason));
    for (const life of stayers.filter((each) => !finishers.includes(each))) {
      const { code, message } = life.peer.ending.error;
      const lacksRelay = !life.mesh && ['unreachable', 'disconnected', 'no-room'].includes(code);
      const mayStop =
        ['no-quorum', 'no-donor', 'ended'].includes(code) &&
        (this.turns > 0 || this.isDoomed() || (!life.match && !this.network.relay.machine.isAlive));
      demand(lacksRelay || mayStop, `seat ${life.seat} ended with ${code}: ${message}`);
    }
    demand(new Set(finishers.map(({ match }) => match.hash)).size <= 1, 'peers finished on different hashes');
    for (const { match, id, sent, seat } of this.turns > 0 ? [] : finishers)
      demand(
        (match.state.last[id] ?? 0) === sent,
        `seat ${seat} sent ${sent} commands, and ${match.state.last[id]} ran`,
      );
    let voided = 0;
    for (const life of lives) {
      for (const stretch of life.stretches) {
        const stray = stretch.find(({ turn, checksum }) => (this.agreed.get(turn) ?? checksum) !== checksum);
        if (!stray) continue;
        voided++;
        const wasDropped = [...this.departures].some(([key, seats]) => {
          const [turn, checksum] = key.split(' ').map(Number);
          return turn <= stray.turn && this.agreed.get(turn) === checksum && seats.includes(life.seat);
        });
        const isDiscarded = stretch !== life.stretches.at(-1) || !finishers.includes(life);
        demand(
          wasDropped && isDiscarded,
          `seat ${life.seat} differed on turn ${stray.turn} while in the match`,
        );
      }
    }
    const decisions = Math.max(...lives.map((life) => life.mesh?.peers.epoch.number ?? 0));
    const rejoins = lives.reduce((sum, { stretches }) => sum + stretches.length - 1, 0);
    return { decisions, rejoins, voided, finished: Number(finishers.length > 0) };
  }
}

/** Throws, naming the seed and its faults, if a promise of the mesh is broken. Returns counts of what happened. */
export function runMeshFaults(seed: number) {
  const trial = new Trial(seed);
  try {
    trial.abuse();
    trial.heal();
    return trial.judge();
  } catch (cause) {
    const peers = trial.lives.map(
      ({ seat, match, peer, mesh, machine }) =>
        `seat ${seat}: epoch ${mesh?.peers.epoch.number} of ${mesh?.peers.epoch.members.map((each) => each.seat)}, turn ${match?.turn}, ${machine.isAlive ? (peer.ending?.error?.code ?? peer.ending?.reason ?? peer.status.kind) : 'crashed'}`,
    );
    throw new Error(
      [`runMeshFaults(${seed}): ${(cause as Error).message}`, ...trial.story, ...peers].join('\n  '),
      { cause },
    );
  }
}
