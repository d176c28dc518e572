import type { RedisSocket } from '../../../server/stores/redis-connection.ts';

const READONLY = "READONLY You can't write against a read only replica.";

/** One connection to the virtual Redis. Commands and replies keep their order. */
class VirtualSocket implements RedisSocket {
  readonly opened = Promise.resolve();
  /** After a failover, a socket leads to the old primary. */
  leadsTo: 'primary' | 'demoted' | 'frozen' = 'primary';
  private requestAtMs = 0;
  private replyAtMs = 0;
  /** The commands that have had no reply. */
  private readonly waiting = new Set<{ reject(error): void }>();

  constructor(
    private readonly link: RedisLink,
    readonly onClose,
  ) {}

  /** A command on its way fails, whether or not Redis goes on to run it. */
  destroy() {
    this.link.sockets.delete(this);
    for (const command of this.waiting)
      this.link.relay.machine.whenFree(() => command.reject(new Error('socket closed')));
    this.waiting.clear();
  }

  send(command) {
    const { link, waiting } = this;
    const { clock, relay, redis } = link;
    if (!link.sockets.has(this)) return Promise.reject(new Error('socket closed'));
    return new Promise((resolve, reject) => {
      const pending = { reject };
      waiting.add(pending);
      const reply = (settle) => {
        this.replyAtMs = Math.max(this.replyAtMs, link.stalledUntilMs, clock.now() + link.latencyMs);
        clock.at(this.replyAtMs, () => relay.machine.whenFree(() => waiting.delete(pending) && settle()));
      };
      const isLostIfDropped = relay.random.int(0, 1) === 0;
      const { failovers } = redis;
      this.requestAtMs = Math.max(
        this.requestAtMs,
        link.stalledUntilMs,
        relay.machine.trueMs + link.latencyMs,
      );
      clock.at(this.requestAtMs, () => {
        if (this.leadsTo === 'frozen') return;
        if (!waiting.has(pending) && (isLostIfDropped || redis.failovers > failovers)) return;
        try {
          if (this.leadsTo === 'demoted') throw new Error(READONLY);
          const result = redis.execute(command, relay);
          reply(() => resolve(result));
        } catch (error) {
          reply(() => reject(error));
        }
      });
    });
  }
}

/** One relay's way to the virtual Redis, which all its sockets share. */
export class RedisLink {
  /** Each way. */
  latencyMs = 1;
  stalledUntilMs = 0;
  readonly sockets = new Set<VirtualSocket>();
  private downUntilMs = 0;

  constructor(
    readonly redis,
    readonly relay,
    readonly clock,
  ) {}

  get isSound() {
    return this.latencyMs === 1 && this.clock.now() > Math.max(this.stalledUntilMs, this.downUntilMs);
  }

  dial(onClose): RedisSocket {
    const socket = new VirtualSocket(this, onClose);
    if (this.clock.now() >= this.downUntilMs) this.sockets.add(socket);
    return socket;
  }

  /** Nothing passes for that long, and then everything does. */
  stall(durationMs) {
    this.stalledUntilMs = this.clock.now() + durationMs;
  }

  /** The sockets break, and no new one opens for that long. */
  drop(durationMs) {
    this.downUntilMs = this.clock.now() + durationMs;
    for (const socket of this.sockets) {
      socket.destroy();
      this.relay.machine.whenFree(() => socket.onClose('socket closed'));
    }
  }

  /** New sockets lead to a new primary. */
  failOver(oldPrimary: 'demoted' | 'frozen' | 'killed') {
    if (oldPrimary === 'killed') this.drop(0);
    else for (const socket of this.sockets) socket.leadsTo = oldPrimary;
  }

  heal() {
    Object.assign(this, { latencyMs: 1, downUntilMs: 0 });
  }
}
