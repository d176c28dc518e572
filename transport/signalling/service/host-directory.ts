import { malformed } from '../../../sim/bytes.ts';
import { LockstepError } from '../../../sim/errors.ts';
import type { Directory, DirectoryMessage, DirectoryPorts } from './directory.ts';
import { GRACE_MS, type Registration } from './registration.ts';

/** More than one only while a host is leaving, or when a newcomer was quicker after a restart. */
const MAX_HOSTS = 8;

interface Host {
  hasResigned: boolean;
  /** Infinity while the host is registered. */
  expiresAtMs: number;
}

/** Gives each newcomer a host, and tells guests when theirs has gone. A guest never changes its host. */
export class HostDirectory implements Directory {
  /** By address, oldest first. */
  private readonly hosts = new Map<string, Host>();
  private readonly peers = new Map<Registration, { readonly host: string; toldGone?: boolean }>();

  constructor(private readonly ports: DirectoryPorts) {}

  get isEmpty(): boolean {
    return this.hosts.size === 0;
  }

  knows(address: string): boolean {
    return this.hosts.has(address);
  }

  maySignal(from: Registration, to: Registration): boolean {
    return this.peers.get(from)?.host === to.address || this.peers.get(to)?.host === from.address;
  }

  add(peer: Registration): void {
    const host = this.hostFor(peer);
    if (host === peer.address && peer.request.role !== 'guest') {
      const known = this.hosts.get(host);
      if (!known && this.hosts.size >= MAX_HOSTS)
        throw new LockstepError('unavailable', `this room has ${MAX_HOSTS} hosts already`);
      this.hosts.set(host, { hasResigned: false, ...known, expiresAtMs: Number.POSITIVE_INFINITY });
    }
    this.peers.set(peer, { host });
  }

  receive(peer: Registration, { kind }: DirectoryMessage): void {
    if (kind !== 'resign') throw malformed(`only a mesh peer may send ${kind}`);
    const host = this.hosts.get(peer.address);
    if (host) host.hasResigned = true;
  }

  remove(peer: Registration, hasLeft: boolean): void {
    const host = this.peers.delete(peer) && this.hosts.get(peer.address);
    if (host) host.expiresAtMs = this.ports.clock.now() + (hasLeft ? 0 : GRACE_MS);
  }

  update(): void {
    const { hosts, ports } = this;
    for (const [address, { expiresAtMs }] of hosts)
      if (ports.clock.now() >= expiresAtMs) hosts.delete(address);
    for (const [peer, state] of this.peers) {
      const isGone = !hosts.has(state.host) && !ports.isRecovering();
      if (isGone !== state.toldGone) peer.send({ kind: 'host', address: state.host, isGone });
      state.toldGone = isGone;
    }
  }

  close(): void {}

  private hostFor({ address, request }: Registration): string {
    if (request.role === 'host') return address;
    const host = request.host ?? [...this.hosts].find(([, { hasResigned }]) => !hasResigned)?.[0];
    if (host !== undefined) return host;
    if (request.role === 'candidate') return address;
    throw new LockstepError('no-room', `nobody hosts room ${JSON.stringify(request.room)}`);
  }
}
