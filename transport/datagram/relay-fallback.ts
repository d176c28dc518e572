import type { Signalling } from '../../engine/protocol/link.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { Writer } from '../../sim/bytes.ts';
import type { Carrier } from './pairing.ts';

/** Even an idle link sends every second, so a direct way that is silent this long is in doubt. */
const DIRECT_SILENCE_MS = 2500;
/** A peer that hears nothing directly says so with each packet, and is answered through the relay this long. */
const RELAY_REQUEST_MS = 1500;

/** The first byte of a signal: a packet, one whose sender hears nothing directly, or the direct way's own talk. */
const PACKET = 0;
const RELAY_REQUEST = 1;
const SIGNAL = 2;

export interface DirectPorts {
  readonly clock: Clock;
  self(): number;
  signal(peer: number, bytes: Uint8Array): void;
  receive(peer: number, packet: Uint8Array): void;
}

/** A way to other peers that avoids the relay, where one can be found. */
export interface DirectWay extends Carrier {
  /** Called with each packet for a peer who is not being heard directly. */
  seek(peer: number): void;
  signal(peer: number, bytes: Uint8Array): void;
}

export const NO_DIRECT_WAY: DirectWay = { send() {}, seek() {}, signal() {}, close() {} };

/** Sends packets directly, and also through the relay for as long as either end does not hear the other that way. */
export class RelayFallback implements Carrier {
  private readonly direct: DirectWay;
  private readonly heardAtMs = new Map<number, number>();
  private readonly requestedAtMs = new Map<number, number>();
  isClosed = false;

  constructor(
    private readonly signalling: Signalling,
    private readonly clock: Clock,
    openDirect: (ports: DirectPorts) => DirectWay,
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
