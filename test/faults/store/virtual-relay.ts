// One relay process: the shipped rooms, routing and Redis lease, with virtual links in place of sockets.
import { readHello } from '../../../engine/protocol/messages.ts';
import { refuse } from '../../../engine/room/member.ts';
import { sleep } from '../../../server/context.ts';
import { limitsFrom } from '../../../server/limits.ts';
import { Metrics } from '../../../server/metrics.ts';
import { ReportSender } from '../../../server/reports/report-sender.ts';
import { Rooms } from '../../../server/rooms/rooms.ts';
import { routeToRoom } from '../../../server/rooms/routing.ts';
import { PrimaryConnection } from '../../../server/stores/redis-connection.ts';
import { RedisLease } from '../../../server/stores/redis-lease.ts';
import { RedisOutbox } from '../../../server/stores/redis-outbox.ts';
import { LockstepError } from '../../../sim/errors.ts';
import { dialStream } from '../../../testkit/network/virtual-stream.ts';
import { RedisLink } from './redis-link.ts';

/** As in the shipped relay: how long a pipe waits for the owner, and how long closing waits for the store. */
const HANDSHAKE_MS = 1000;
const CLOSE_GRACE_MS = 2000;
/** The errors that a relay may log, and what each tells the judge. */
const EXPECTED_ERRORS = { 'the store failed; the room waits': 'write failed', 'lost Redis': 'lost Redis' };
export const STORED_ROOM_MS = 60_000;
const LIMITS = limitsFrom({ storedRoomMs: STORED_ROOM_MS }, true);

/** Holds a connection's messages back until someone listens, as the relay's `SocketLink` does. */
class HeldLink {
  isOpen = true;
  private events;
  private readonly held: Uint8Array[] = [];

  constructor(private readonly link) {}

  send(frame) {
    this.link.send(frame);
  }

  close() {
    this.isOpen = false;
    this.link.close();
  }

  listen(events) {
    this.events = events;
    if (!this.isOpen) events.close('the socket closed');
    while (this.isOpen && this.held.length > 0) events.message(this.held.shift());
  }

  receive(frame) {
    if (this.events) this.events.message(frame);
    else this.held.push(frame);
  }

  hangUp(reason) {
    this.isOpen = false;
    this.events?.close(reason);
  }
}

export class VirtualRelay {
  readonly machine;
  readonly random;
  readonly redisLink: RedisLink;
  /** No fault has touched it or its way to the store, so it has no excuse for losing a lease. */
  isUndisturbed = true;
  isClosing = false;
  private readonly context;
  private readonly rooms: Rooms;
  private readonly reports: ReportSender;

  constructor(
    readonly id: number,
    private readonly cluster,
  ) {
    const { network, random, clock, judge } = cluster.scenario;
    this.random = random;
    this.machine = network.machine({ rttMs: 2 }, { offsetMs: random.int(0, 1e9), rate: 1 });
    this.redisLink = new RedisLink(cluster.redis, this, clock);
    const error = (fields, message) => {
      if (EXPECTED_ERRORS[message]) judge.seen.add(EXPECTED_ERRORS[message]);
      else this.fail(`${message}: ${fields.err ?? fields.cause}`);
    };
    const log = {
      debug() {},
      info: (_, message) => this.logged(message),
      warn: (_, message) => judge.seen.add(message),
      error,
    };
    this.context = { clock: this.machine, limits: LIMITS, metrics: new Metrics(), log };
    const redis = new PrimaryConnection((onClose) => this.redisLink.dial(onClose), this.context);
    // A relay that cannot reach Redis does not start, and one that can serves nobody until it has.
    const opened = redis.open().catch(() => this.machine.crash());
    const self = { url: String(id), key: `key ${id}` };
    const store = {
      isUp: true,
      acquire: (room, onLost) =>
        opened.then(() => new RedisLease(redis, room, this.context, onLost).acquire(self)),
      close: async () => {},
    };
    const onEnd = (report) =>
      this.isRunning ? cluster.reportJudge.hook(this, report) : new Promise(() => {});
    this.reports = new ReportSender(onEnd, new RedisOutbox(redis, log), this.context);
    this.rooms = new Rooms(store, undefined, this.context, this.reports);
  }

  get isRunning() {
    return this.machine.isAlive;
  }

  get isSuperseded() {
    return this.cluster.storeJudge.holder !== this;
  }

  get hasRoom() {
    return this.isRunning && this.context.metrics.counts.rooms > 0;
  }

  matchKey() {
    return this.cluster.storeJudge.logOf(this);
  }

  published(facts) {
    this.cluster.storeJudge.published(this, facts);
  }

  accept(link, isPiped = false) {
    let held: HeldLink | undefined;
    if (this.isClosing) link.close();
    return {
      message: (frame) => {
        if (held) return held.receive(frame);
        held = new HeldLink(link);
        this.admit(held, frame, isPiped);
      },
      close: (reason) => held?.hangUp(reason),
    };
  }

  /** As on SIGTERM. */
  async shutDown() {
    this.isClosing = true;
    await Promise.race([
      this.rooms.close().then(() => this.reports.flush()),
      sleep(this.machine, CLOSE_GRACE_MS),
    ]);
    this.cluster.storeJudge.shutDown(this);
    this.machine.crash();
  }

  private admit(held, helloFrame, isPiped) {
    const hello = readHello(helloFrame);
    const tap = this.cluster.scenario.judge.tap(held, hello, this);
    const link = {
      ...{ send: tap.link.send, close: tap.link.close },
      get isOpen() {
        return held.isOpen;
      },
      listen: (events) => held.listen(tap.wrap(events)),
    };
    const attempt = { hello, isTokenExpired: false, link, address: '', heardAtMs: this.machine.now() };
    const pipeTo = (owner) => this.pipe(held, helloFrame, this.cluster.relays[Number(owner.url)]);
    routeToRoom(attempt, this.rooms, isPiped ? undefined : pipeTo, this.context).catch((error) => {
      if (error instanceof LockstepError) refuse(link, error.code, error.message);
      else this.fail(error.stack);
    });
  }

  private pipe(held, helloFrame, owner) {
    const server = { machine: owner.machine, accept: (link) => owner.accept(link, true) };
    const dial = dialStream(this.machine, () => server);
    return new Promise((resolve) => {
      let isOpen = false;
      const cancel = this.machine.after(HANDSHAKE_MS, () => {
        upstream.close();
        resolve('no answer');
      });
      const upstream = dial({
        open: () => {
          isOpen = true;
          cancel();
          this.cluster.scenario.judge.seen.add('piped');
          upstream.send(helloFrame);
          held.listen({ message: (frame) => upstream.send(frame), close: () => upstream.close() });
          resolve(undefined);
        },
        message: (frame) => held.send(frame),
        close: (reason) => (isOpen ? held.close() : resolve(reason)),
      });
    });
  }

  private logged(message) {
    this.cluster.scenario.judge.seen.add(message);
    this.cluster.scenario.note(`relay ${this.id}: ${message}`);
  }

  private fail(message) {
    this.cluster.scenario.judge.guard(() => {
      throw new Error(`relay ${this.id}: ${message}`);
    });
  }
}
