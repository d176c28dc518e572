import { pack, text, tryUnpack, uint32, union, type ValueOf } from '../../engine/protocol/shape.ts';
import type { DirectPath, DirectPorts } from '../datagram/relay-fallback.ts';
import { createUnreliableChannel, sendPacket } from './unreliable-channel.ts';

/** An attempt that has not opened by now is given up. */
const ATTEMPT_MS = 10_000;
const MAX_RETRY_MS = 60_000;
/** The least time between two offers that are answered, and between the loss of a channel and the next offer. */
const MIN_RETRY_MS = 500;
const MAX_CANDIDATES = 64;
/** Closing a connection discards what it has not yet sent. */
const CLOSE_AFTER_MS = 100;

const description = { attempt: uint32, sdp: text(16 * 1024) };
const signalShape = union({
  offer: description,
  answer: description,
  candidate: { attempt: uint32, candidate: text(1024), sdpMid: text(64) },
});
type Signal = ValueOf<typeof signalShape>;

/** One try at a data channel to one peer. */
class Attempt {
  private readonly channel: RTCDataChannel;
  private readonly cancelTimeout: () => void;
  /** Steps run one at a time, since a candidate is refused until the description before it is set. */
  private steps: Promise<unknown> = Promise.resolve();
  /** Own candidates wait here until the description that they follow has been sent. */
  private unsent: Signal[] | undefined = [];
  private candidates = 0;
  private isClosed = false;

  constructor(
    readonly id: number,
    private readonly connection: RTCPeerConnection,
    private readonly peer: number,
    private readonly ports: DirectPorts,
    private readonly events: { opened(): void; closed(): void },
  ) {
    this.cancelTimeout = ports.clock.after(ATTEMPT_MS, () => this.close());
    connection.onicecandidate = ({ candidate: found }) => {
      if (!found?.candidate) return;
      const signal = {
        kind: 'candidate',
        attempt: id,
        candidate: found.candidate,
        sdpMid: found.sdpMid ?? '0',
      } as const;
      if (this.unsent) this.unsent.push(signal);
      else this.sendSignal(signal);
    };
    connection.onconnectionstatechange = () => {
      if (!this.isClosed && connection.connectionState === 'failed') this.close();
    };
    this.channel = createUnreliableChannel(connection);
    this.channel.onclose = () => this.close();
    this.channel.onmessage = ({ data }) => {
      if (!this.isClosed && typeof data !== 'string') ports.receive(peer, new Uint8Array(data));
    };
    this.channel.onopen = () => {
      this.cancelTimeout();
      if (!this.isClosed) events.opened();
    };
  }

  offer(): void {
    this.step(async () => this.describe('offer', await this.connection.createOffer()));
  }

  receive(signal: Signal): void {
    const { connection } = this;
    if (signal.kind === 'candidate') {
      const { candidate, sdpMid } = signal;
      // An unusable candidate, such as a name that does not resolve, is ignored, since another may work.
      if (this.candidates++ < MAX_CANDIDATES)
        this.step(() => connection.addIceCandidate({ candidate, sdpMid }).catch(() => {}));
      return;
    }
    this.step(async () => {
      await connection.setRemoteDescription({ type: signal.kind, sdp: signal.sdp });
      if (signal.kind === 'offer') await this.describe('answer', await connection.createAnswer());
    });
  }

  send(packet: Uint8Array): void {
    if (!sendPacket(this.channel, packet)) this.close();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.cancelTimeout();
    this.ports.clock.after(CLOSE_AFTER_MS, () => this.connection.close());
    this.events.closed();
  }

  private step(run: () => Promise<unknown>): void {
    this.steps = this.steps.then(() => this.isClosed || run()).catch(() => this.close());
  }

  private async describe(kind: 'offer' | 'answer', local: RTCSessionDescriptionInit): Promise<void> {
    await this.connection.setLocalDescription(local);
    for (const signal of [{ kind, attempt: this.id, sdp: local.sdp ?? '' }, ...(this.unsent ?? [])])
      this.sendSignal(signal);
    this.unsent = undefined;
  }

  private sendSignal(signal: Signal): void {
    if (!this.isClosed) this.ports.signal(this.peer, pack(signalShape, signal));
  }
}

interface Pair {
  /**
   * Kept while a new attempt runs: if the relay is gone, no new one can succeed, but a silent channel may
   * recover.
   */
  open?: Attempt;
  trying?: Attempt;
  retryAtMs: number;
  retryMs: number;
}

/** A WebRTC data channel to each peer. The one with the higher id makes the offer. */
export class DataChannels implements DirectPath {
  private readonly pairs = new Map<number, Pair>();

  constructor(
    private readonly ports: DirectPorts,
    private readonly connect: () => RTCPeerConnection,
  ) {}

  send(peer: number, packet: Uint8Array): void {
    this.pairs.get(peer)?.open?.send(packet);
  }

  seek(peer: number): void {
    const pair = this.pairWith(peer);
    const nowMs = this.ports.clock.now();
    if (this.ports.self() < peer || pair.trying || nowMs < pair.retryAtMs) return;
    pair.retryAtMs = nowMs + pair.retryMs;
    pair.retryMs = Math.min(MAX_RETRY_MS, 2 * pair.retryMs);
    this.begin(peer, crypto.getRandomValues(new Uint32Array(1))[0])?.offer();
  }

  signal(peer: number, packed: Uint8Array): void {
    const pair = this.pairWith(peer);
    const signal = tryUnpack(signalShape, packed);
    const nowMs = this.ports.clock.now();
    if (signal?.kind !== 'offer') {
      if (signal) [pair.trying, pair.open].find((attempt) => attempt?.id === signal.attempt)?.receive(signal);
    } else if (this.ports.self() < peer && nowMs >= pair.retryAtMs) {
      pair.retryAtMs = nowMs + MIN_RETRY_MS;
      this.begin(peer, signal.attempt)?.receive(signal);
    }
  }

  close(): void {
    for (const { open, trying } of this.pairs.values()) {
      open?.close();
      trying?.close();
    }
  }

  private pairWith(peer: number): Pair {
    const pair = this.pairs.get(peer) ?? { retryAtMs: Number.NEGATIVE_INFINITY, retryMs: ATTEMPT_MS };
    this.pairs.set(peer, pair);
    return pair;
  }

  private begin(peer: number, id: number): Attempt | undefined {
    const { ports } = this;
    const pair = this.pairWith(peer);
    const offers = ports.self() > peer;
    pair.trying?.close();
    try {
      const attempt: Attempt = new Attempt(id, this.connect(), peer, ports, {
        opened() {
          pair.open?.close();
          Object.assign(pair, { open: attempt, trying: undefined, retryMs: ATTEMPT_MS });
          // The new channel has carried nothing yet, so `seek` is still called. That must not start another
          // attempt.
          if (offers) pair.retryAtMs = ports.clock.now() + ATTEMPT_MS;
        },
        closed() {
          if (pair.trying === attempt) pair.trying = undefined;
          if (pair.open !== attempt) return;
          pair.open = undefined;
          if (offers) pair.retryAtMs = ports.clock.now() + MIN_RETRY_MS;
        },
      });
      pair.trying = attempt;
    } catch {
      // A browser allows only so many connections. The pair stays on the relay.
    }
    return pair.trying;
  }
}
