import { joinMatch } from 'lockstep-rts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { ledger } from './ledger.ts';

const EVENTS = [
  'turn',
  'desync',
  'reset',
  'end',
  'chat',
  'message',
  'refused',
  'requestFailed',
  'status',
  'effect',
];

/** A virtual network with helpers for seating peers. Each peer keeps the events that it heard. */
export function virtualTable({
  game = ledger,
  seed = 1,
  link = { rttMs: 40 },
  referee = undefined,
  limits = {},
} = {}) {
  const network = new VirtualNetwork(seed, referee, limits);
  const { clock } = network;
  const enter = async (options = {}, machine = network.machine(link)) => {
    const transport = network.transport(machine);
    const match = await joinMatch(options.game ?? game, { transport, room: 'r', ...options });
    const heard = Object.fromEntries(EVENTS.map((name) => [name, []]));
    for (const name of EVENTS) match.on(name, (event) => heard[name].push(event));
    return { match, machine, heard };
  };
  return {
    network,
    clock,
    enter,
    join: (options, machine) => clock.until(enter(options, machine)),
    seat: (count, options = {}) =>
      clock.until(
        Promise.all(
          Array.from({ length: count }, (_, seat) => enter({ players: count, seed: 7, seat, ...options })),
        ),
      ),
  };
}

/** The hash that each peer had at the last turn that all of them ran. */
export function commonHashes(peers) {
  const turn = Math.min(...peers.map(({ match }) => match.turn));
  return new Set(
    peers.map(
      ({ heard }, index) => heard.turn.findLast((event) => event.turn === turn)?.hash ?? `none ${index}`,
    ),
  );
}
