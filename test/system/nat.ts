import { createSocket } from 'node:dgram';
import { once } from 'node:events';

/** Where clients reach the relay's UDP port. The relay listens on 127.0.0.1, and is told to announce this. */
export const PUBLIC_ADDRESS = '127.0.0.2';

/** Forwards the relay's UDP port from the public address, as Docker or a router does, unless `isBlocked` is set. */
export async function natFor({ datagramPort }) {
  const outside = createSocket('udp4').bind(datagramPort, PUBLIC_ADDRESS);
  await once(outside, 'listening');
  const insides = new Map();
  const nat = {
    isBlocked: false,
    close() {
      for (const socket of [outside, ...insides.values()]) socket.close();
    },
  };
  outside.on('message', (packet, { address, port }) => {
    if (nat.isBlocked) return;
    const client = `${address}:${port}`;
    if (!insides.has(client))
      insides.set(
        client,
        createSocket('udp4').on('message', (reply) => nat.isBlocked || outside.send(reply, port, address)),
      );
    insides.get(client).send(packet, datagramPort, '127.0.0.1');
  });
  return nat;
}

/** One figure of a relay's metrics. */
export const metricOf = async (relay, name) =>
  Number(
    (await relay.metrics())
      .split('\n')
      .find((line) => line.startsWith(`lockstep_${name} `))
      ?.split(' ')[1] ?? 0,
  );
