import { Connection } from '../../../engine/client/connection.ts';
import type { Dial } from '../../../engine/protocol/link.ts';
import type { Clock } from '../../../engine/time/clock.ts';
import { Driver } from '../../../engine/time/driver.ts';
import { LockstepError } from '../../../sim/errors.ts';
import {
  type FromService,
  fromService,
  type Register,
  SIGNALLING_VERSION,
  type ToService,
  toService,
} from '../messages.ts';

const PING_MS = 1000;
/** Well within the time that a restarted service gives peers to register again. */
const RETRY_MS = 1000;
/** Refusals double the wait, up to this. */
const MAX_RETRY_MS = 8000;

export interface SignallingPorts {
  /** Asked for each registration, since a peer's role may have changed. */
  request(): Omit<Register, 'kind' | 'version'>;
  /** Throws to end the registration with that error. */
  message(message: FromService): void;
  /** Called with each ping. */
  heartbeat?(): void;
  /** The link broke, and another is being tried. */
  lost?(): void;
  fail(error: LockstepError): void;
}

/** Keeps a peer registered with the signalling service, over any number of links and restarts. */
export class SignallingClient {
  /** Empty until the first registration. */
  address = '';
  /** Set once the match can go on without the service. From then on the client never gives up. */
  isPersistent = false;
  private connection: Connection<ToService, FromService> | undefined;
  private readonly driver: Driver;
  private readonly earlier = { up: 0, down: 0 };
  private askedAtMs = 0;
  private pingAtMs = 0;
  private retryAtMs = Number.NEGATIVE_INFINITY;
  private retryMs = RETRY_MS;
  private isClosed = false;

  constructor(
    private readonly dial: Dial,
    private readonly clock: Clock,
    private readonly ports: SignallingPorts,
  ) {
    this.driver = new Driver(clock, () => this.tick());
    this.driver.soon();
  }

  get isRegistered(): boolean {
    return this.connection?.isUp ?? false;
  }

  get rttMs(): number {
    return this.connection?.rttMs ?? 0;
  }

  get traffic(): { up: number; down: number } {
    const { up = 0, down = 0 } = this.connection?.traffic ?? {};
    return { up: this.earlier.up + up, down: this.earlier.down + down };
  }

  /** Dropped unless this peer is registered. */
  send(message: ToService, bulk = message.kind === 'signal'): void {
    this.connection?.send(message, bulk);
  }

  close(): void {
    this.isClosed = true;
    // As bulk, so that it does not overtake the last signals.
    this.send({ kind: 'unregister' }, true);
    this.connection?.stop();
    this.driver.stop();
  }

  private tick(): number {
    const nowMs = this.clock.now();
    if (this.isClosed) return Number.POSITIVE_INFINITY;
    if (nowMs >= this.retryAtMs) this.connection ??= this.connect();
    const deadlineMs = this.connection?.tick(nowMs) ?? this.retryAtMs;
    if (!this.isRegistered) return this.connection ? deadlineMs : this.retryAtMs;
    if (nowMs >= this.pingAtMs) {
      this.pingAtMs = nowMs + PING_MS;
      this.send({ kind: 'ping' });
      this.ports.heartbeat?.();
    }
    return this.pingAtMs;
  }

  private connect(): Connection<ToService, FromService> {
    const { clock, ports } = this;
    const connection: Connection<ToService, FromService> = new Connection(this.dial, {
      outgoing: toService,
      incoming: fromService,
      now: () => clock.now(),
      hello: () => {
        const request = ports.request();
        const claim = this.address ? 'again' : request.claim;
        this.askedAtMs = clock.now();
        return { ...request, kind: 'register', version: SIGNALLING_VERSION, claim };
      },
      message: (message) => {
        if (message.kind === 'registered') {
          this.address = message.address;
          connection.rttMs = clock.now() - this.askedAtMs;
        } else if (message.kind === 'pong') this.retryMs = RETRY_MS;
        ports.message(message);
      },
      lost: () => ports.lost?.(),
      fail: (error) => this.fail(error),
      wake: this.driver.wake,
    });
    return connection;
  }

  private fail(error: LockstepError): void {
    if (this.isPersistent && error.code !== 'replaced') {
      Object.assign(this.earlier, this.traffic);
      this.connection = undefined;
      const isRefusal = error.code !== 'unreachable' && error.code !== 'disconnected';
      this.retryAtMs = this.clock.now() + (isRefusal ? this.retryMs : RETRY_MS);
      if (isRefusal) this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
      this.ports.lost?.();
    } else if (error.code === 'malformed' && !this.address && !error.cause) {
      // A relay of release 1 takes nothing but a hello as a first message.
      const message =
        'this relay has no signalling service, which peer-to-peer play needs: upgrade the relay';
      this.ports.fail(new LockstepError('protocol-mismatch', message, { cause: error }));
    } else this.ports.fail(error);
  }
}
