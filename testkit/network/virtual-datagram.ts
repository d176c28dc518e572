import type { Dial, PeerConnector, Signalling } from '../../engine/protocol/link.ts';
import type { DatagramContext } from '../../transport/datagram/datagram-link.ts';
import { plainSecrets } from '../../transport/datagram/handshake.ts';
import { DatagramListener, dialListener } from '../../transport/datagram/listener.ts';
import { noDrops } from '../../transport/datagram/packet.ts';
import { Pairing } from '../../transport/datagram/pairing.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { roomTransport } from '../../transport/transport.ts';
import type { Wiring } from '../virtual-match.ts';
import type { VirtualMachine } from './virtual-machine.ts';
import type { VirtualNetwork } from './virtual-network.ts';
import { VirtualPath } from './virtual-path.ts';
import type { VirtualServer } from './virtual-stream.ts';

type Receiver = (peer: number, packet: Uint8Array) => void;
type Transit = (nowMs: number) => number | undefined;

/** IPv4 and UDP. */
const HEADER_BYTES = 28;

/** One direction between two machines. */
interface Route {
  readonly transitMs: Transit;
  isCut: boolean;
}

/** Packets between the machines of a virtual network. A lost one is gone. It carries one mesh. */
export class VirtualDatagrams {
  /** The share of packets that arrive twice. */
  duplication = 0;
  /** The share of packets, and all second copies, that are held back for up to `reorderMs`. */
  reordering = 0;
  reorderMs = 200;
  /** By all machines together. */
  readonly dropped = noDrops();
  private readonly routes = new Map<VirtualMachine, Map<VirtualMachine, Route>>();
  private readonly peers = new Map<number, { machine: VirtualMachine; receive: Receiver }>();
  private readonly listeners = new Map<VirtualServer, DatagramListener>();
  private readonly callers = new Map<string, (packet: Uint8Array) => void>();
  private calls = 0;

  constructor(private readonly network: VirtualNetwork) {}

  /** In this direction only, until `heal`. */
  cut(from: VirtualMachine, to: VirtualMachine): void {
    this.route(from, to).isCut = true;
  }

  /** Cuts both ways between each of one side and each of the other. */
  partition(side: readonly VirtualMachine[], otherSide: readonly VirtualMachine[]): void {
    for (const one of side) {
      for (const other of otherSide) {
        this.cut(one, other);
        this.cut(other, one);
      }
    }
  }

  /** Ends every cut, or those from one machine, or the one from it to another. */
  heal(from?: VirtualMachine, to?: VirtualMachine): void {
    for (const [start, routes] of this.routes)
      for (const [end, route] of routes)
        if ((from ?? start) === start && (to ?? end) === end) route.isCut = false;
  }

  /** Nothing passes to or from a machine before its `offlineUntilMs`. `bytes` counts against both links' rates. */
  send(from: VirtualMachine, to: VirtualMachine, arrive: () => void, bytes = 0): void {
    const { random, clock } = this.network;
    const route = this.route(from, to);
    const sentAtMs = from.trueMs;
    const transitMs = route.transitMs(sentAtMs);
    if (transitMs === undefined || route.isCut || !from.isAlive) return;
    if (sentAtMs < Math.max(from.offlineUntilMs, to.offlineUntilMs)) return;
    const happens = (share: number): boolean => share > 0 && random.float() < share;
    const wireBytes = HEADER_BYTES + bytes;
    from.uplink.enqueueAt(sentAtMs, wireBytes, (leftAtMs) => {
      const carry = (isHeld: boolean): void =>
        to.downlink.enqueueAt(
          leftAtMs + transitMs + (isHeld ? random.float() * this.reorderMs : 0),
          wireBytes,
          (atMs) => clock.at(atMs, () => to.whenFree(arrive)),
        );
      carry(happens(this.reordering));
      if (happens(this.duplication)) carry(true);
    });
  }

  /** A mesh peer's links, which need no relay. A later connector with the same id takes that id's packets. */
  connector(machine: VirtualMachine): (signalling: Pick<Signalling, 'self'>) => PeerConnector {
    return (signalling) =>
      new Pairing(this.context(machine), (receive) => ({
        send: (peer, packet) => {
          const { self } = signalling;
          this.peers.set(self, { machine, receive });
          const other = this.peers.get(peer);
          if (other) this.send(machine, other.machine, () => other.receive(self, packet), packet.length);
        },
        close() {},
      }));
  }

  /** Links from a machine to the network's relay. The machine's `cut` and `blackhole` silence those it has. */
  dial(machine: VirtualMachine): Dial {
    return dialListener(this.context(machine), (events) => {
      const address = String(this.calls++);
      const server = this.network.relay;
      const listener = this.listener(server);
      const close = (): void => {
        this.callers.delete(address);
        machine.streams.delete(stream);
      };
      const stream = { reset: close, blackhole: close };
      machine.streams.add(stream);
      this.callers.set(address, (packet) =>
        this.send(
          server.machine,
          machine,
          () => this.callers.has(address) && events.packet(packet),
          packet.length,
        ),
      );
      return {
        close,
        send: (packet) => {
          if (this.callers.has(address))
            this.send(machine, server.machine, () => listener.receive(address, packet), packet.length);
        },
      };
    });
  }

  context(machine: VirtualMachine): DatagramContext {
    const { random } = this.network;
    return {
      clock: machine,
      dropped: this.dropped,
      secrets: plainSecrets((length) => Uint8Array.from({ length }, () => random.int(0, 255))),
      defer: (job) => machine.after(0, job),
    };
  }

  private listener(server: VirtualServer): DatagramListener {
    const listener =
      this.listeners.get(server) ??
      new DatagramListener(
        this.context(server.machine),
        (address, packet) => this.callers.get(address)?.(packet),
        (link) => server.accept(link),
      );
    this.listeners.set(server, listener);
    return listener;
  }

  private route(from: VirtualMachine, to: VirtualMachine): Route {
    const routes = this.routes.get(from) ?? new Map<VirtualMachine, Route>();
    const route = routes.get(to) ?? { transitMs: this.transit(from, to), isCut: false };
    this.routes.set(from, routes.set(to, route));
    return route;
  }

  /** To or from the relay, the player's link. Between players, their mean time, and the worse loss and jitter. */
  private transit(from: VirtualMachine, to: VirtualMachine): Transit {
    const { relay, random } = this.network;
    if (from === relay.machine || to === relay.machine) {
      const path = (from === relay.machine ? to : from).path();
      return (nowMs) => path.transitMs(nowMs);
    }
    const [one, other] = [from, to].map(
      (machine) =>
        new VirtualPath(() => ({ rttMs: machine.conditions.rttMs, trace: machine.conditions.trace }), random),
    );
    let rttMs = 0;
    const shared = new VirtualPath(() => {
      const [a, b] = [from.conditions, to.conditions];
      const { loss, burst, burstMs } = (a.loss ?? 0) >= (b.loss ?? 0) ? a : b;
      return { rttMs, loss, burst, burstMs, jitterMs: Math.max(a.jitterMs ?? 0, b.jitterMs ?? 0) };
    }, random);
    return (nowMs) => {
      rttMs = (one.transitMs(nowMs) ?? Number.NaN) + (other.transitMs(nowMs) ?? Number.NaN);
      return Number.isNaN(rttMs) ? undefined : shared.transitMs(nowMs);
    };
  }
}

/** A room reached over datagrams. */
export const viaDatagrams: Wiring = (network, machines) => {
  const datagrams = new VirtualDatagrams(network);
  return machines.map((machine) => roomTransport(datagrams.dial(machine), machine));
};

/** A mesh. Its signalling uses datagrams too, since a stream would crawl at a loss that the mesh tolerates. */
export const viaMesh: Wiring = (network, machines) => {
  const datagrams = new VirtualDatagrams(network);
  return machines.map((machine) =>
    meshTransport(datagrams.dial(machine), datagrams.connector(machine), machine),
  );
};
