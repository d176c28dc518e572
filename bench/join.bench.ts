// Joining a 10,000-unit match over WebSocket. The room is aged on a virtual clock, which then follows the
// real one; the player who gives the snapshot and the one who joins are processes of their own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { joinMatch } from 'lockstep-rts';
import { WebSocketServer } from 'ws';
import { VirtualNetwork } from '../testkit/network/virtual-network.ts';
import { lateArmy } from './join-peer.ts';
import type { Row } from './measure.ts';

interface Joined {
  joinMs: number;
  stallMs: number;
}

async function joinAtAge(turns: number): Promise<Joined> {
  const network = new VirtualNetwork();
  const { clock } = network;
  const room = {
    room: 'old',
    players: 3,
    vacant: [1, 2],
    seed: turns,
    options: { units: 10_000, endless: true },
  };
  const founder = await clock.until(joinMatch(lateArmy, { transport: network.transport(), ...room }));
  clock.run(Number.POSITIVE_INFINITY, () => founder.turn === turns);
  const offsetMs = clock.now() - performance.now();
  const follow = () => clock.run(Math.max(0, performance.now() + offsetMs - clock.now()));
  const pump = setInterval(follow, 1);
  const server = new WebSocketServer({ port: 0, host: '127.0.0.1' }).on('connection', (socket) => {
    const events = network.registry.accept({
      send: (bytes) => socket.send(bytes),
      close: () => socket.close(),
    });
    socket.on('message', (bytes: Buffer) => events.message(bytes));
  });
  await once(server, 'listening');
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const [donor, joiner] = [0, 1].map(() => fork(`${import.meta.dirname}/join-peer.ts`, ['peer', url]));
  await Promise.all([donor, joiner].map((child) => once(child, 'message')));
  const ask = async (child: typeof donor, request: string): Promise<number> => {
    child.send(request);
    return (await once(child, 'message'))[0];
  };
  await ask(donor, 'join');
  founder.leave();
  const before = await ask(donor, 'stalls');
  const joinMs = await ask(joiner, 'join');
  const stallMs = (await ask(donor, 'stalls')) - before;
  for (const child of [donor, joiner]) child.kill();
  clearInterval(pump);
  server.close();
  return { joinMs, stallMs };
}

export default async function bench(): Promise<Row[]> {
  const [minute, hour] = [await joinAtAge(1200), await joinAtAge(72_000)];
  const limit = (ours: number) => ({ unit: 'ms', ours, target: 'under 1,000 ms', met: ours < 1000 });
  const stallMs = minute.stallMs + hour.stallMs;
  return [
    { what: 'Joining 10,000 units until caught up, a minute in', ...limit(minute.joinMs) },
    { what: 'The same, an hour in', ...limit(hour.joinMs), against: 'a minute in', theirs: minute.joinMs },
    {
      what: 'Stalls of the player who gave both snapshots',
      unit: 'ms',
      ours: stallMs,
      target: 'none',
      met: stallMs === 0,
    },
  ];
}
