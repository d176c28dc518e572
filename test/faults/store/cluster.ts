import type { Hosting, Scenario } from '../room/scenario.ts';
import { ReportJudge } from './report-judge.ts';
import { StoreJudge } from './store-judge.ts';
import { VirtualRedis } from './virtual-redis.ts';
import { VirtualRelay } from './virtual-relay.ts';

/** Relays on one Redis, behind a balancer that picks any of them, dead or alive. */
export class Cluster implements Hosting {
  readonly redis: VirtualRedis;
  readonly storeJudge: StoreJudge;
  readonly reportJudge: ReportJudge;
  /** Every process that has run, by id. */
  readonly relays: VirtualRelay[] = [];
  /** The process that each of the balancer's addresses leads to. */
  readonly slots: VirtualRelay[];
  /** No relay is struck before this, so that one can repair what a failover lost. */
  sparedUntilMs = 0;

  constructor(
    readonly scenario: Scenario,
    size: number,
  ) {
    this.redis = new VirtualRedis(scenario.clock);
    this.storeJudge = new StoreJudge(this.redis, scenario.judge);
    this.reportJudge = new ReportJudge(this.redis, scenario);
    this.redis.onScript = (relay, script, reply) => {
      scenario.judge.guard(() => this.storeJudge.ran(relay, script, reply));
      this.reportJudge.noteMatch();
    };
    this.slots = Array.from({ length: size }, () => this.launch());
  }

  server() {
    return this.scenario.random.pick(this.slots);
  }

  /** Starts a new process in the place of one that has stopped. */
  replace(relay) {
    const slot = this.slots.indexOf(relay);
    if (slot >= 0) this.slots[slot] = this.launch();
  }

  heal() {
    for (const relay of this.slots) {
      if (!relay.isRunning || relay.isClosing) this.replace(relay);
      else relay.redisLink.heal();
    }
  }

  private launch() {
    const relay = new VirtualRelay(this.relays.length, this);
    this.relays.push(relay);
    return relay;
  }
}
