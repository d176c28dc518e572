import type { Hosting, Scenario } from '../room/scenario.ts';
import type { RelayProcess } from './relay-process.ts';
import { VirtualRedis } from './virtual-redis.ts';

/** Relays on one Redis, behind a balancer that picks any of them, dead or alive. */
export class Cluster<Relay extends RelayProcess> implements Hosting {
  readonly redis: VirtualRedis;
  /** Every process that has run, by id. */
  readonly relays: Relay[] = [];
  /** The process that each of the balancer's addresses leads to. */
  readonly slots: Relay[];
  /** No relay is struck before this, so that one can repair what a failover lost. */
  sparedUntilMs = 0;

  constructor(
    readonly scenario: Scenario,
    size: number,
    private readonly kind: new (id: number, cluster) => Relay,
  ) {
    this.redis = new VirtualRedis(scenario.clock);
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
    const relay = new this.kind(this.relays.length, this);
    this.relays.push(relay);
    return relay;
  }
}
