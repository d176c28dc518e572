// How Linux's TCP recovers from loss: selective acknowledgements with RACK and a tail loss probe (RFC 8985), and
// behind them the retransmission timeout (RFC 6298). Congestion control is an idealised BBR: the sender knows the
// link's rate and paces itself to it, with no slow start, and does not slow down for a lost packet.
import type { VirtualClock } from './virtual-clock.ts';
import type { VirtualPath } from './virtual-path.ts';
import type { VirtualQueue } from './virtual-queue.ts';

/** IPv4 and TCP with timestamps, in an Ethernet frame of 1,500 bytes. */
const HEADER_BYTES = 52;
const MAX_SEGMENT_BYTES = 1448;
const DELAYED_ACK_MS = 40;
/** The timeout before a round trip has been measured. */
const INITIAL_RTO_MS = 1000;
/** The least that the timeout exceeds the round trip by. */
const MIN_RTO_MS = 200;
/** The timeout doubles each time that it passes, and beyond this the sender gives up. */
const MAX_RTO_MS = 60_000;

interface Segment {
  readonly sequence: number;
  readonly bytes: number;
  /** Hands over each message whose last byte is in this segment. */
  readonly deliveries: readonly (() => void)[];
  isAcknowledged: boolean;
  /** The number of its newest transmission. */
  lastTransmission: number;
}

/** One sending of a segment. */
interface Transmission {
  readonly number: number;
  readonly segment: Segment;
  readonly sentAtMs: number;
  /** The sender may look only once an acknowledgement covers this transmission. */
  hasArrived: boolean;
}

/** The way from one end to the other. */
export interface TcpRoute {
  readonly world: VirtualClock;
  readonly path: VirtualPath;
  readonly queue: VirtualQueue;
  /** Nothing passes once `isCarrying` is false, which `blackhole` brings about. */
  readonly connection: { readonly isCarrying: boolean; blackhole(): void };
}

/** One end's kernel. It goes on acknowledging and resending while the program above it is busy. */
export class VirtualTcp {
  peer!: VirtualTcp;
  /** Bytes written that have not been sent yet. */
  backlog = 0;

  private readonly unsent: { bytes: number; readonly deliver: () => void }[] = [];
  private readonly lost: Segment[] = [];
  /** In the order sent. */
  private readonly inFlight: Transmission[] = [];
  /** In sequence, from the first segment that is not acknowledged. */
  private readonly outstanding: Segment[] = [];
  private sequences = 0;
  private transmissions = 0;
  private pacedUntilMs = 0;
  private lastArrivalAtMs = 0;

  private smoothedRttMs: number | undefined;
  private rttVarianceMs = 0;
  private timeouts = 0;
  private timeoutAtMs = 0;
  /** A probe is sent at most once, and not while a known loss is being repaired. */
  private mayProbe = true;
  private cancelTimer: (() => void) | undefined;

  private readonly outOfOrder = new Map<number, Segment>();
  private nextExpected = 0;
  private newestReceived: Transmission | undefined;
  private unacknowledgedBytes = 0;
  private cancelDelayedAck: (() => void) | undefined;

  constructor(private readonly route: TcpRoute) {}

  /** Calls `deliver` when the other end has these bytes and all before them. */
  write(bytes: number, atMs: number, deliver: () => void): void {
    const { world, path, queue, connection } = this.route;
    if (!connection.isCarrying) return;
    if (path.isLossless && !queue.isLimited && this.backlog === 0 && this.outstanding.length === 0) {
      // Nothing can be lost, so the acknowledgements, which would double the cost of a simulation, are left out.
      this.arriveAt(atMs + (path.transitMs(atMs) as number), deliver);
      this.measure(path.rttMs);
      return;
    }
    // Opening and closing take a byte of the sequence, as they do in TCP.
    const message = { bytes: Math.max(1, bytes), deliver };
    this.backlog += message.bytes;
    world.at(atMs, () => {
      this.unsent.push(message);
      this.flush();
    });
  }

  /** Sends what is lost and then what is new, as fast as the link's rate allows. A timeout holds both back. */
  private flush(): void {
    const { world, queue, connection } = this.route;
    while (connection.isCarrying && this.timeouts === 0 && world.now() >= this.pacedUntilMs) {
      const segment = this.lost.shift() ?? this.nextSegment();
      if (!segment) return;
      if (segment.isAcknowledged) continue;
      this.transmit(segment);
      this.pacedUntilMs = world.now() + queue.sendingMs(HEADER_BYTES + segment.bytes);
      if (this.pacedUntilMs > world.now()) world.at(this.pacedUntilMs, () => this.flush());
    }
  }

  private nextSegment(): Segment | undefined {
    const deliveries: (() => void)[] = [];
    let bytes = 0;
    while (this.unsent.length > 0 && bytes < MAX_SEGMENT_BYTES) {
      const [message] = this.unsent;
      const taken = Math.min(message.bytes, MAX_SEGMENT_BYTES - bytes);
      bytes += taken;
      message.bytes -= taken;
      if (message.bytes > 0) break;
      deliveries.push(message.deliver);
      this.unsent.shift();
    }
    if (bytes === 0) return undefined;
    this.backlog -= bytes;
    const sequence = this.sequences++;
    const segment = { sequence, bytes, deliveries, isAcknowledged: false, lastTransmission: -1 };
    if (this.outstanding.push(segment) === 1) this.restartTimeout();
    return segment;
  }

  private transmit(segment: Segment): void {
    const number = this.transmissions++;
    const transmission = { number, segment, sentAtMs: this.route.world.now(), hasArrived: false };
    segment.lastTransmission = number;
    this.inFlight.push(transmission);
    this.sendPacket(transmission);
    this.setTimer();
  }

  /** Every packet carries an acknowledgement, and may carry a segment. */
  private sendPacket(transmission?: Transmission): void {
    const { world, path, queue } = this.route;
    const { peer, newestReceived } = this;
    this.cancelDelayedAck?.();
    this.cancelDelayedAck = undefined;
    this.unacknowledgedBytes = 0;
    const waitMs = queue.enqueue(HEADER_BYTES + (transmission?.segment.bytes ?? 0));
    if (waitMs === undefined) return;
    const leftAtMs = world.now() + waitMs;
    const transitMs = path.transitMs(leftAtMs);
    if (transitMs === undefined) return;
    this.arriveAt(leftAtMs + transitMs, () => {
      if (transmission) peer.receive(transmission);
      if (newestReceived) peer.acknowledged(newestReceived);
    });
  }

  /** Jitter delays a connection's packets but never reorders them. */
  private arriveAt(atMs: number, arrive: () => void): void {
    const { world, connection } = this.route;
    this.lastArrivalAtMs = Math.max(this.lastArrivalAtMs, atMs);
    world.at(this.lastArrivalAtMs, () => connection.isCarrying && arrive());
  }

  private receive(transmission: Transmission): void {
    const { outOfOrder } = this;
    const { segment } = transmission;
    transmission.hasArrived = true;
    this.newestReceived = transmission;
    this.unacknowledgedBytes += segment.bytes;
    // A gap, the filling of one and a duplicate are all news that the sender needs at once.
    const isOrdinary = segment.sequence === this.nextExpected && outOfOrder.size === 0;
    if (!isOrdinary || this.unacknowledgedBytes > MAX_SEGMENT_BYTES) this.sendPacket();
    else this.cancelDelayedAck ??= this.route.world.after(DELAYED_ACK_MS, () => this.sendPacket());
    if (segment.sequence >= this.nextExpected) outOfOrder.set(segment.sequence, segment);
    for (let next = outOfOrder.get(this.nextExpected); next; next = outOfOrder.get(this.nextExpected)) {
      outOfOrder.delete(this.nextExpected++);
      for (const deliver of next.deliveries) deliver();
    }
  }

  /** RACK: a segment is lost if one that was sent after it has arrived and it has not. */
  private acknowledged(newest: Transmission): void {
    const { inFlight, outstanding, lost } = this;
    if (inFlight.length === 0 || newest.number < inFlight[0].number) return;
    this.measure(this.route.world.now() - newest.sentAtMs);
    this.timeouts = 0;
    for (const { number, segment, hasArrived } of inFlight.splice(
      0,
      newest.number - inFlight[0].number + 1,
    )) {
      if (hasArrived) segment.isAcknowledged = true;
      else if (!segment.isAcknowledged && segment.lastTransmission === number) lost.push(segment);
    }
    lost.sort((a, b) => a.sequence - b.sequence);
    const firstLost = lost.at(0);
    const hasAdvanced = outstanding.at(0)?.isAcknowledged;
    while (outstanding.at(0)?.isAcknowledged) outstanding.shift();
    if (hasAdvanced || firstLost === outstanding.at(0)) this.restartTimeout();
    if (firstLost || hasAdvanced) this.mayProbe = !firstLost;
    this.setTimer();
    this.flush();
  }

  private measure(rttMs: number): void {
    const before = this.smoothedRttMs;
    this.rttVarianceMs =
      before === undefined ? rttMs / 2 : 0.75 * this.rttVarianceMs + 0.25 * Math.abs(rttMs - before);
    this.smoothedRttMs = before === undefined ? rttMs : 0.875 * before + 0.125 * rttMs;
  }

  private get rtoMs(): number {
    const { smoothedRttMs, rttVarianceMs, timeouts } = this;
    if (smoothedRttMs === undefined) return INITIAL_RTO_MS * 2 ** timeouts;
    return (smoothedRttMs + Math.max(MIN_RTO_MS, 4 * rttVarianceMs)) * 2 ** timeouts;
  }

  private restartTimeout(): void {
    this.timeoutAtMs = this.route.world.now() + this.rtoMs;
  }

  /** One timer serves the probe and the timeout. The probe goes in the timeout's place if it would be later. */
  private setTimer(): void {
    const { world, connection } = this.route;
    const { smoothedRttMs, outstanding } = this;
    this.cancelTimer?.();
    if (outstanding.length === 0) return;
    const isProbe = this.mayProbe && smoothedRttMs !== undefined;
    // The acknowledgement of a lone segment may be a delayed one, so its probe waits longer.
    const probeMs = isProbe ? 2 * smoothedRttMs + (outstanding.length === 1 ? MIN_RTO_MS : 2) : Infinity;
    this.cancelTimer = world.at(Math.min(this.timeoutAtMs, world.now() + probeMs), () => {
      if (!connection.isCarrying) return;
      this.mayProbe = false;
      if (!isProbe) this.timeouts++;
      if (this.timeouts > 1 && this.rtoMs > MAX_RTO_MS) return connection.blackhole();
      this.restartTimeout();
      // A probe repeats the last segment, whose acknowledgement shows RACK all that was lost before it.
      this.transmit(outstanding[isProbe ? outstanding.length - 1 : 0]);
    });
  }
}
