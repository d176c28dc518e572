import { VirtualDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';

/** Two machines with an open datagram link between them. Each side notes what it hears, and when. */
export function pair(seed, conditions) {
  const network = new VirtualNetwork(seed);
  const datagrams = new VirtualDatagrams(network);
  const sides = [0, 1].map((self) => {
    const machine = network.machine(conditions);
    const connector = datagrams.connector(machine)({ self });
    const side = { machine, connector, heard: [], link: undefined, opens: 0, closed: undefined };
    side.connect = () => {
      side.link = connector.connect(1 - self, {
        open: () => side.opens++,
        message: (bytes) => side.heard.push({ bytes, atMs: network.clock.now() }),
        latest: (bytes) => side.heard.push({ bytes, atMs: network.clock.now(), isLatest: true }),
        close: (reason) => {
          side.closed = reason;
        },
      });
    };
    side.connect();
    return side;
  });
  const { clock, random } = network;
  if (!clock.run(20_000, () => sides.every(({ opens }) => opens === 1)))
    throw new Error('the link did not open');
  return { clock, random, datagrams, sides };
}
