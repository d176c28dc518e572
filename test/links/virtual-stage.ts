// Every transport, as shipped, on the virtual network.

import { RoomRegistry } from '../../engine/room/registry.ts';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { Pairing } from '../../transport/datagram/pairing.ts';
import { RelayFallback } from '../../transport/datagram/relay-fallback.ts';
import { hostingTransport } from '../../transport/peer-to-peer/hosting.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { SignallingService } from '../../transport/signalling/service/signalling-service.ts';
import { roomTransport } from '../../transport/transport.ts';
import { HolePunch } from '../../transport/udp/hole-punch.ts';
import { signallingRendezvous } from '../../transport/web-rtc/signalling-rendezvous.ts';
import { virtualTime } from './conformance.ts';
import { relayedHost, relayedMesh } from './relayed.ts';

const LOSSY = { rttMs: 80, jitterMs: 10, loss: 0.15 };

/** The shipped hole punching and relay fallback, on virtual sockets. */
function fallback({ datagrams, sockets, machine, context }, signalling, receive) {
  const openSocket = (hear) => {
    const own = `machine ${sockets.size}`;
    sockets.set(own, { machine, hear });
    return {
      addresses: () => ['nowhere', own],
      send(address, packet) {
        const to = sockets.get(address);
        if (to) datagrams.send(machine, to.machine, () => to.hear(own, packet));
      },
      close() {},
    };
  };
  return new RelayFallback(
    signalling,
    machine,
    (ports) => new HolePunch(context, ports, openSocket),
    receive,
  );
}

const meshConnector = (place) => (signalling) =>
  new Pairing(place.context, (receive) => fallback(place, signalling, receive));

/** An address that whoever finds it free may take. */
const address =
  ({ network, datagrams, machine, isFirst }) =>
  (localHost) => {
    const hosts = localHost.mayHost && (isFirst || !network.relay.machine.isAlive);
    if (hosts) network.relay = { machine, accept: localHost.accept };
    return { dial: hosts ? localHost.dial : datagrams.dial(machine), close() {} };
  };

export const TRANSPORTS = {
  'a relay over streams': ({ network, machine }) => network.transport(machine),
  'a relay over datagrams': ({ datagrams, machine }) => roomTransport(datagrams.dial(machine), machine),
  'a host at an address': (place) => hostingTransport(place.context, address(place)),
  'a mesh signalled at an address': (place) =>
    hostingTransport(place.context, address(place), {
      meshConnector: meshConnector(place),
    }),
  'a host found through the relay': (place) =>
    hostingTransport(
      place.context,
      signallingRendezvous(place.context, place.relay, (signalling, receive) =>
        fallback(place, signalling, receive),
      ),
    ),
  'a host reached only through the relay': ({ relay, context }) => relayedHost(relay, context),
  'a mesh reached only through the relay': ({ relay, context }) => relayedMesh(relay, context),
  'a mesh': (place) => meshTransport(place.relay, meshConnector(place), place.machine),
};

export function virtualStage(name, seed = 1) {
  const network = new VirtualNetwork(seed);
  const datagrams = Object.assign(new VirtualDatagrams(network), { duplication: 0.05, reordering: 0.05 });
  const sockets = new Map();
  let count = 0;
  return {
    ...virtualTime(network.clock),
    network,
    datagrams,
    transport() {
      const machine = network.machine(LOSSY);
      const relay = dialStream(machine, () => network.relay);
      // A stream that lost as much would stall for seconds.
      if (!/datagrams|address/.test(name)) machine.conditions = { ...LOSSY, loss: 0.02 };
      const context = datagrams.context(machine);
      return TRANSPORTS[name]({
        network,
        datagrams,
        sockets,
        machine,
        context,
        relay,
        isFirst: count++ === 0,
      });
    },
    /** Kills the relay, and starts one that remembers nothing. */
    restartRelay(silently = false) {
      network.relay.machine.crash(silently);
      const machine = network.machine();
      const service = new SignallingService(machine, new RoomRegistry(machine));
      network.relay = { machine, accept: (link) => service.accept(link) };
    },
    crash: ({ transport }) => transport.clock.crash(true),
  };
}
