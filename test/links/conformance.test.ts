import { describe, expect, test } from 'vitest';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { Pairing } from '../../transport/datagram/pairing.ts';
import { NO_DIRECT_PATH, RelayFallback } from '../../transport/datagram/relay-fallback.ts';
import { hostingTransport } from '../../transport/peer-to-peer/hosting.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { roomTransport } from '../../transport/transport.ts';
import { HolePunch } from '../../transport/udp/hole-punch.ts';
import { signallingRendezvous } from '../../transport/web-rtc/signalling-rendezvous.ts';
import { commonHashes } from '../support/table.ts';
import { CONFORMANCE, guestsOutliveHost, onStage, virtualTime } from './conformance.ts';

const LOSSY = { rttMs: 80, jitterMs: 10, loss: 0.15 };

/** The shipped search for a direct way, on virtual sockets. */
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

const TRANSPORTS = {
  'a relay over streams': ({ network, machine }) => network.transport(machine),
  'a relay over datagrams': ({ datagrams, machine }) => roomTransport(datagrams.dial(machine), machine),
  'a host at an address': (place) => hostingTransport(place.context, address(place)),
  'a mesh met at an address': (place) =>
    hostingTransport(place.context, address(place), {
      meshConnector: meshConnector(place),
    }),
  'a host met on the relay': (place) =>
    hostingTransport(
      place.context,
      signallingRendezvous(place.context, place.relay, (signalling, receive) =>
        fallback(place, signalling, receive),
      ),
    ),
  'a host reached only through the relay': ({ context, relay, machine }) =>
    hostingTransport(
      context,
      signallingRendezvous(
        context,
        relay,
        (signalling, receive) => new RelayFallback(signalling, machine, () => NO_DIRECT_PATH, receive),
      ),
    ),
  'a mesh': (place) => meshTransport(place.relay, meshConnector(place), place.machine),
};

function virtualStage(name, seed = 1) {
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
    crash: ({ transport }) => transport.clock.crash(true),
  };
}

describe.each(Object.keys(TRANSPORTS))('%s', (name) => {
  test.each(Object.keys(CONFORMANCE))('%s', (what) => onStage(virtualStage(name), CONFORMANCE[what]));
  if (!name.includes('host')) return;
  test('ends for the guests, who can save, when the host leaves', () =>
    onStage(virtualStage(name), guestsOutliveHost));
  test('and when the host vanishes', () =>
    onStage(virtualStage(name), (stage) => guestsOutliveHost(stage, stage.crash)));
});

describe.each(['a host met on the relay', 'a mesh'])('%s', (name) => {
  test('goes through the relay while a pair is cut one way, and then does without the relay', () =>
    onStage(virtualStage(name), async ({ seat, playOn, sleep, network, datagrams }) => {
      const peers = await seat(3);
      await playOn(peers, 40);
      datagrams.cut(peers[0].transport.clock, peers[1].transport.clock);
      await playOn(peers, 200);
      datagrams.heal();
      await sleep(3000);
      network.relay.machine.crash();
      for (let stretch = 0; stretch < 4; stretch++) await playOn(peers, 400);
      expect(commonHashes(peers).size).toBe(1);
      expect(peers.flatMap(({ heard }) => heard.turn.flatMap(({ left }) => left))).toEqual([]);
    }));
});

test('a host met on the relay is found again after the relay has renumbered everyone', () =>
  onStage(virtualStage('a host met on the relay'), async ({ seat, playOn, sleep, join, network }) => {
    const peers = await seat(2);
    peers[0].transport.clock.offlineUntilMs = network.clock.now() + 1000;
    network.relay.machine.cut();
    await sleep(4000);
    peers.push(await join({ spectator: true }));
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }));

test('a guest continues from its save in the same room, straight after the host has left', () =>
  onStage(virtualStage('a host met on the relay'), async ({ seat, playOn, until, settle, enter }) => {
    const [host, guest] = await seat(2);
    await playOn([host, guest], 20);
    host.match.leave();
    await until(() => guest.match.ending);
    const from = guest.match.save();
    const peers = await settle(Promise.all([enter({ from }), enter({ from })]));
    expect(peers[0].match.turn).toBeGreaterThanOrEqual(guest.match.turn);
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }));

test("a mesh's introducer restarts long after it crashed, and then another player does", () =>
  onStage(virtualStage('a mesh met at an address'), async ({ seat, playOn, sleep, join, crash }) => {
    const peers = await seat(3, { timeoutMs: 5000 });
    for (const [player, awayMs] of [
      [0, 70_000],
      [2, 1000],
    ]) {
      await playOn(peers, 40);
      crash(peers[player]);
      await sleep(awayMs);
      peers[player] = await join({ secret: peers[player].match.secret });
      expect(peers[player].match.player).toBe(player);
    }
    await playOn(peers, 40);
    expect(commonHashes(peers).size).toBe(1);
  }));

test('nobody becomes the host of a room that they cannot create', () =>
  onStage(virtualStage('a host met on the relay'), ({ join }) =>
    expect(join({})).rejects.toMatchObject({ code: 'no-room', message: 'nobody hosts room "r"' }),
  ));
