import { VirtualNetwork } from '../../../testkit/network/virtual-network.ts';
import { Cluster } from '../store/cluster.ts';
import { RelayProcess } from '../store/relay-process.ts';
import { Judge } from './judge.ts';
import { Seeker } from './seeker.ts';

/** The relays and seekers of one seed, and the story of what happened to them. */
export class Scenario {
  readonly network: VirtualNetwork;
  readonly clock;
  readonly random;
  readonly seekers: Seeker[] = [];
  readonly judge: Judge;
  readonly hosting: Cluster<RelayProcess>;
  private readonly story: string[] = [];

  constructor(private readonly seed: number) {
    this.network = new VirtualNetwork(`matchmaking ${seed}`);
    this.clock = this.network.clock;
    this.random = this.network.random;
    this.judge = new Judge(this.seekers, this.clock);
    this.hosting = new Cluster(this, this.random.pick([1, 2, 2, 3]), RelayProcess);
  }

  note(what) {
    this.story.push(`${Math.round(this.clock.now())} ms: ${what}`);
  }

  seek(options, { rttMs = 40, loadMs = 0 } = {}) {
    const { seekers, network, random } = this;
    const machine = network.machine({ rttMs }, { offsetMs: random.int(0, 1e9), rate: 1 });
    this.note(`seeker ${seekers.length} asks for ${JSON.stringify({ ...options, rttMs, loadMs })}`);
    seekers.push(new Seeker(seekers.length, machine, options, loadMs, this));
    return seekers.at(-1);
  }

  explain(cause) {
    return new Error([`seed ${this.seed}: ${cause.message}`, ...this.story].join('\n  '), { cause });
  }
}
