import { strToU8 } from 'fflate';
import { bytes, list, pack, record, text, tryUnpack } from '../../engine/protocol/shape.ts';
import { sameBytes } from '../../sim/bytes.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { NONCE_BYTES, readHandshake, signedNonce, writeHandshake } from '../datagram/handshake.ts';
import { joined } from '../datagram/packet.ts';
import type { DirectPath, DirectPorts } from '../datagram/relay-fallback.ts';

export const MAX_ADDRESSES = 8;
const FIRST_PROBE_MS = 100;
const MAX_PROBE_MS = 4000;

/** Sent as a signal: the addresses at which a peer may be reachable, and the token that a probe must carry. */
const candidates = record({ token: bytes(NONCE_BYTES), addresses: list(text(64), MAX_ADDRESSES) });

/** One socket, for all peers. */
export interface MeshSocket {
  /** Empty until it is bound. */
  addresses(): readonly string[];
  send(address: string, packet: Uint8Array): void;
  close(): void;
}

interface RemotePeer {
  /** The token that this peer's probes must carry. */
  readonly token: Uint8Array;
  candidates?: { readonly token: Uint8Array; readonly addresses: readonly string[] };
  /** Where its last probe came from. Behind a NAT, that is not among its candidates. */
  seenAt?: string;
  /** The address that last echoed a probe. Only this one is sent packets. */
  address?: string;
  probeAtMs: number;
  waitMs: number;
}

/** UDP hole punching: mesh peers swap candidate addresses as signals, and probe them from both sides. */
export class HolePunch implements DirectPath {
  private readonly peers = new Map<number, RemotePeer>();
  private readonly byAddress = new Map<string, number>();
  private readonly key: Uint8Array;
  private readonly socket: MeshSocket;

  constructor(
    private readonly context: DatagramContext,
    private readonly ports: DirectPorts,
    openSocket: (receive: (address: string, packet: Uint8Array) => void) => MeshSocket,
  ) {
    this.key = context.secrets.random(2 * NONCE_BYTES);
    this.socket = openSocket((address, packet) => this.receive(address, packet));
  }

  send(peer: number, packet: Uint8Array): void {
    const address = this.peers.get(peer)?.address;
    if (address) this.socket.send(address, packet);
  }

  seek(peer: number): void {
    const remote = this.remoteFor(peer);
    const nowMs = this.ports.clock.now();
    const addresses = this.socket.addresses();
    if (nowMs < remote.probeAtMs || addresses.length === 0) return;
    remote.probeAtMs = nowMs + remote.waitMs;
    remote.waitMs = Math.min(MAX_PROBE_MS, 1.25 * remote.waitMs);
    this.ports.signal(peer, pack(candidates, { token: remote.token, addresses }));
    for (const address of new Set([...(remote.candidates?.addresses ?? []), remote.seenAt]))
      this.probe(remote, address);
  }

  signal(peer: number, packed: Uint8Array): void {
    const remote = this.remoteFor(peer);
    const given = tryUnpack(candidates, packed);
    if (!given || (remote.candidates && sameBytes(remote.candidates.token, given.token))) return;
    // A new token means that the peer has restarted, so probing starts again at its fastest rate.
    Object.assign(remote, { candidates: given, waitMs: FIRST_PROBE_MS });
    remote.probeAtMs = Math.min(remote.probeAtMs, this.ports.clock.now() + FIRST_PROBE_MS);
    this.seek(peer);
  }

  close(): void {
    this.socket.close();
  }

  private remoteFor(peer: number): RemotePeer {
    const remote = this.peers.get(peer) ?? {
      token: this.context.secrets.random(NONCE_BYTES),
      probeAtMs: Number.NEGATIVE_INFINITY,
      waitMs: FIRST_PROBE_MS,
    };
    this.peers.set(peer, remote);
    return remote;
  }

  private probe(remote: RemotePeer, address: string | undefined): void {
    if (address && remote.candidates)
      this.socket.send(
        address,
        writeHandshake('probe', this.challenge(remote.candidates.token, address), remote.candidates.token),
      );
  }

  private challenge(token: Uint8Array, address: string): Uint8Array {
    return signedNonce(this.context.secrets, this.key, joined(token, strToU8(address)));
  }

  private receive(address: string, packet: Uint8Array): void {
    const { dropped } = this.context;
    const message = readHandshake(packet);
    if (message?.kind !== 'probe' && message?.kind !== 'echo') {
      const peer = this.byAddress.get(address);
      if (peer === undefined) dropped.stray++;
      else this.ports.receive(peer, packet);
      return;
    }
    const { kind, own, other } = message;
    const found = [...this.peers].find(([, { token, candidates }]) =>
      kind === 'probe'
        ? sameBytes(other, token)
        : candidates && sameBytes(other, this.challenge(candidates.token, address)),
    );
    if (!found) dropped.forged++;
    else if (kind === 'probe') {
      found[1].seenAt = address;
      this.socket.send(address, writeHandshake('echo', other, own));
    } else this.confirm(...found, address);
  }

  /** A peer with several addresses may answer at more than one, and send from any of them. */
  private confirm(peer: number, remote: RemotePeer, address: string): void {
    remote.address = address;
    this.byAddress.delete(address);
    this.byAddress.set(address, peer);
    const held = [...this.byAddress].filter(([, owner]) => owner === peer);
    if (held.length > MAX_ADDRESSES) this.byAddress.delete(held[0][0]);
  }
}
