import type { RedisConnection } from '../../../server/stores/redis-lease.ts';

/** One relay's connection to the virtual Redis. Commands and replies keep their order, as on a socket. */
export class RedisLink implements RedisConnection {
  isClosed = false;
  /** Each way. */
  latencyMs = 1;
  private downUntilMs = 0;
  private stalledUntilMs = 0;
  private requestAtMs = 0;
  private replyAtMs = 0;
  /** The commands that have had no reply. */
  private readonly waiting = new Set<{ reject(error): void }>();

  constructor(
    private readonly redis,
    private readonly relay,
    private readonly clock,
  ) {}

  /** Nothing passes for that long, and then everything does. */
  stall(durationMs) {
    this.stalledUntilMs = this.clock.now() + durationMs;
  }

  /** The connection breaks. A command on its way fails, whether or not Redis goes on to run it. */
  drop(durationMs) {
    this.downUntilMs = this.clock.now() + durationMs;
    for (const command of this.waiting)
      this.relay.machine.whenFree(() => command.reject(new Error('socket closed')));
    this.waiting.clear();
  }

  heal() {
    Object.assign(this, { latencyMs: 1, downUntilMs: 0 });
  }

  send(command) {
    const { clock, relay, waiting } = this;
    if (this.isClosed || clock.now() < this.downUntilMs)
      return Promise.reject(new Error('the client is offline'));
    return new Promise((resolve, reject) => {
      const pending = { reject };
      waiting.add(pending);
      const reply = (settle) => {
        this.replyAtMs = Math.max(this.replyAtMs, this.stalledUntilMs, clock.now() + this.latencyMs);
        clock.at(this.replyAtMs, () => relay.machine.whenFree(() => waiting.delete(pending) && settle()));
      };
      const isLostIfDropped = relay.random.int(0, 1) === 0;
      this.requestAtMs = Math.max(
        this.requestAtMs,
        this.stalledUntilMs,
        relay.machine.trueMs + this.latencyMs,
      );
      clock.at(this.requestAtMs, () => {
        if (!waiting.has(pending) && isLostIfDropped) return;
        try {
          const result = this.redis.execute(command, relay);
          reply(() => resolve(result));
        } catch (error) {
          reply(() => reject(error));
        }
      });
    });
  }
}
