import { joinMatch } from 'lockstep-rts';
import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { meshTransport } from '../../transport/peer-to-peer/mesh-transport.ts';
import { ledger } from '../support/ledger.ts';

const EVENTS = ['turn', 'desync', 'reset', 'end', 'chat', 'message', 'refused', 'requestFailed', 'status'];

/** Gives each machine of a virtual match its way into one mesh. */
export const viaMesh = (network, machines) => {
  const datagrams = new VirtualDatagrams(network);
  return machines.map((machine) =>
    meshTransport(datagrams.dial(machine), datagrams.connector(machine), machine),
  );
};

/** A virtual network with helpers for seating mesh peers. Each keeps the events that it heard, and its links. */
export function meshTable({ seed = 1, link = { rttMs: 40 } } = {}) {
  const network = new VirtualNetwork(seed);
  const datagrams = new VirtualDatagrams(network);
  const { clock } = network;
  const transport = (machine = network.machine(link), links = new Map()) => {
    const connector = (signalling) => {
      const real = datagrams.connector(machine)(signalling);
      return {
        close: () => real.close(),
        connect: (peer, events) => links.set(peer, real.connect(peer, events)).get(peer),
      };
    };
    return meshTransport(datagrams.dial(machine), connector, machine);
  };
  const enter = async (options = {}, machine = network.machine(link)) => {
    const links = new Map();
    const match = await joinMatch(options.game ?? ledger, {
      transport: transport(machine, links),
      room: 'r',
      ...options,
    });
    const heard = Object.fromEntries(EVENTS.map((name) => [name, []]));
    for (const name of EVENTS) match.on(name, (event) => heard[name].push(event));
    return { match, machine, heard, links };
  };
  return {
    network,
    datagrams,
    clock,
    transport,
    enter,
    join: (options, machine) => clock.until(enter(options, machine)),
    seat: (count, options = {}, machineFor = (_seat) => undefined) =>
      clock.until(
        Promise.all(
          Array.from({ length: count }, (_, seat) =>
            enter({ players: count, seed: 7, seat, ...options }, machineFor(seat)),
          ),
        ),
      ),
  };
}
