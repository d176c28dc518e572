import type { Signalling } from '../../engine/protocol/link.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { Writer } from '../../sim/bytes.ts';
import type { Carrier } from './pairing.ts';

/** Even an idle link sends every second, so a direct path that is silent this long has probably failed. */
const DIRECT_SILENCE_MS = 2500;
/** How long a peer is also sent packets through the relay after it has asked for that. */
const RELAY_REQUEST_MS = 1500;

/**
 * A signal's first byte. It holds a packet, a packet whose sender asks to be answered through the relay, or a
 * message that sets up the direct path.
 */
const PACKET = 0;
const RELAY_REQUEST = 1;
const SIGNAL = 2;

export interface DirectPorts {
  readonly clock: Clock;
  self(): number;
  signal(peer: number, bytes: Uint8Array): void;
  receive(peer: number, packet: Uint8Array): void;
}

/** A path to other peers that avoids the relay, such as WebRTC data channels or UDP hole punching. */
export interface DirectPath extends Carrier {
  /** Called with each packet for a peer who is not being heard directly. */
  seek(peer: number): void;
  signal(peer: number, bytes: Uint8Array): void;
}

export const NO_DIRECT_PATH: DirectPath = { send() {}, seek() {}, signal() {}, close() {} };

/** Sends packets on the direct path, and also through the relay while that path fails in either direction. */
export class RelayFallback implements Carrier {
  private readonly direct: DirectPath;
  private readonly heardAtMs = new Map<number, number>();
  private readonly requestedAtMs = new Map<number, number>();
  isClosed = false;

  constructor(
    private readonly signalling: Signalling,
    private readonly clock: Clock,
    openDirect: (ports: DirectPorts) => DirectPath,
    receive: (peer: number, packet: Uint8Array) => void,
  ) {
    this.direct = openDirect({
      clock,
      self: () => signalling.self,
      signal: (peer, bytes) => this.relay(peer, SIGNAL, bytes),
      receive: (peer, packet) => {
        this.heardAtMs.set(peer, clock.now());
        receive(peer, packet);
      },
    });
    signalling.listen((peer, bytes) => {
      if (this.isClosed) return;
      if (bytes[0] === RELAY_REQUEST) this.requestedAtMs.set(peer, clock.now());
      if (bytes[0] === SIGNAL) this.direct.signal(peer, bytes.subarray(1));
      else receive(peer, bytes.subarray(1));
    });
  }

  /** How many peers are being heard without the relay. */
  get directPeers(): number {
    return [...this.heardAtMs.keys()].filter((peer) => this.isDirect(peer)).length;
  }

  isDirect(peer: number): boolean {
    return this.isRecent(this.heardAtMs.get(peer), DIRECT_SILENCE_MS);
  }

  send(peer: number, packet: Uint8Array): void {
    if (this.isClosed) return;
    this.direct.send(peer, packet);
    if (!this.isDirect(peer)) {
      this.direct.seek(peer);
      this.relay(peer, RELAY_REQUEST, packet);
    } else if (this.isRecent(this.requestedAtMs.get(peer), RELAY_REQUEST_MS))
      this.relay(peer, PACKET, packet);
  }

  close(): void {
    this.isClosed = true;
    this.heardAtMs.clear();
    this.direct.close();
  }

  private isRecent(atMs: number | undefined, withinMs: number): boolean {
    return atMs !== undefined && this.clock.now() - atMs < withinMs;
  }

  private relay(peer: number, kind: number, bytes: Uint8Array): void {
    this.signalling.send(peer, new Writer(bytes.length + 1).byte(kind).raw(bytes).take());
  }
}
