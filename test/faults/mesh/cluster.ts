import { createRandom } from '../../../sim/numbers/random.ts';
import { VirtualDatagrams } from '../../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../../testkit/network/virtual-network.ts';
import { Program } from './program.ts';
import { drawScenario } from './scenario.ts';

/** A time during which packets from one program did not reach another. */
interface Outage {
  readonly from: Program;
  readonly to: Program;
  readonly fromMs: number;
  untilMs: number;
}

/** The programs of one seed on their virtual network, with a record of what was done to that network. */
export class Cluster {
  readonly random;
  readonly scenario;
  readonly network;
  readonly datagrams;
  readonly programs: Program[] = [];
  readonly outages: Outage[] = [];
  /** The faults so far, for the report of a failed seed. */
  readonly story: string[] = [];
  /** What the judge has found. The run stops at the first. */
  readonly problems: string[] = [];
  /** The links' loss, jitter and rate, which a program that starts later gets too. */
  link = {};
  isSending = true;
  onStart = (_program: Program) => {};

  constructor(seed: number) {
    this.random = createRandom(`mesh faults ${seed}`);
    this.scenario = drawScenario(this.random, seed);
    this.network = new VirtualNetwork(seed);
    this.datagrams = new VirtualDatagrams(this.network);
    this.datagrams.duplication = this.scenario.duplication;
    this.datagrams.reordering = this.scenario.reordering;
  }

  get nowMs() {
    return this.network.clock.now();
  }

  get running() {
    return this.programs.filter((program) => program.isRunning);
  }

  start(seat: number, claim: 'found' | 'join' | 'return') {
    const { random, programs } = this;
    const skew = { offsetMs: random.int(0, 1e6), rate: 1 + random.int(-5, 5) / 1000 };
    const machine = this.network.machine({ rttMs: random.pick([2, 30, 100, 200]), ...this.link }, skew);
    const program = new Program(this, programs.length, seat, machine, claim);
    programs.push(program);
    this.onStart(program);
  }

  setLinks(link) {
    this.link = { ...this.link, ...link };
    for (const { machine } of this.programs) Object.assign(machine.conditions, link);
  }

  /** Drops all packets from each of the senders to each of the receivers, until `heal`. */
  cut(senders: Program[], receivers: Program[]) {
    for (const from of senders) {
      for (const to of receivers) {
        this.datagrams.cut(from.machine, to.machine);
        this.outages.push({ from, to, fromMs: this.nowMs, untilMs: Number.POSITIVE_INFINITY });
      }
    }
  }

  partition(side: Program[], otherSide: Program[]) {
    this.cut(side, otherSide);
    this.cut(otherSide, side);
  }

  freeze(program: Program, durationMs: number) {
    program.machine.spend(durationMs);
    for (const to of this.programs)
      this.outages.push({ from: program, to, fromMs: this.nowMs, untilMs: program.machine.trueMs });
  }

  heal() {
    this.datagrams.heal();
    for (const outage of this.outages) if (!Number.isFinite(outage.untilMs)) outage.untilMs = this.nowMs;
  }

  demand(holds, message: string) {
    if (!holds) this.problems.push(`${message} (at ${Math.round(this.nowMs)} ms)`);
  }

  /** Runs for that long, or until `isDone`. Throws if the judge has found a problem. */
  run(durationMs: number, isDone?: () => unknown) {
    this.network.clock.run(durationMs, isDone);
    if (this.problems.length > 0) throw new Error(this.problems[0]);
  }

  /** Like `run`, for a condition that is too costly to test after every event. Returns whether it was met. */
  poll(durationMs: number, isDone: () => boolean) {
    for (let ms = 0; ms < durationMs && !isDone(); ms += 100) this.run(100);
    return isDone();
  }
}
