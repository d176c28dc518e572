// A server under test, in a process of its own: our relay, or the least that any relay on ws could do.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { type RelayOptions, startRelay } from 'lockstep-rts/server';
import { type WebSocket, WebSocketServer } from 'ws';
import { heldBytes } from '../measure.ts';

export const PLAYERS = 4;

/** One message out for each one in, as in a match: when all have spoken, the last message goes to all. */
async function bareLoop(): Promise<string> {
  const server = new WebSocketServer({ port: 0, host: '127.0.0.1' });
  const rooms = new Map<string | undefined, { sockets: WebSocket[]; heard: number }>();
  server.on('connection', (socket, { url }) => {
    const room = rooms.get(url) ?? { sockets: [], heard: 0 };
    rooms.set(url, room);
    room.sockets.push(socket);
    socket.on('message', (data) => {
      if (++room.heard % PLAYERS === 0) for (const each of room.sockets) each.send(data);
    });
  });
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Answers each message with the same bytes. */
async function bareReplies(replyBytes: number): Promise<string> {
  const server = new WebSocketServer({ port: 0, host: '127.0.0.1' });
  const reply = Buffer.alloc(replyBytes);
  server.on('connection', (socket) => socket.on('message', () => socket.send(reply)));
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export interface Host {
  readonly url: string;
  readonly isBare: boolean;
  cpuMicros(): Promise<number>;
  heldBytes(): Promise<number>;
  stop(): Promise<unknown>;
}

export async function startHost(options: RelayOptions | 'bare' | { replyBytes: number }): Promise<Host> {
  const child = fork(import.meta.filename, ['--host', JSON.stringify(options)]);
  const answer = async <T>(): Promise<T> => (await once(child, 'message'))[0];
  const ask = (what: string) => (): Promise<number> => {
    child.send(what);
    return answer();
  };
  const stop = (): Promise<unknown> => {
    child.kill('SIGKILL');
    return once(child, 'exit');
  };
  return {
    url: await answer(),
    isBare: options === 'bare',
    cpuMicros: ask('cpu'),
    heldBytes: ask('heap'),
    stop,
  };
}

if (process.argv[2] === '--host') {
  const options = JSON.parse(process.argv[3]);
  process.on('disconnect', () => process.exit());
  process.on('message', (what) => {
    const { user, system } = process.cpuUsage();
    process.send?.(what === 'cpu' ? user + system : heldBytes());
  });
  if (options === 'bare') process.send?.(await bareLoop());
  else if (options.replyBytes) process.send?.(await bareReplies(options.replyBytes));
  else process.send?.((await startRelay({ port: 0, ...options })).url);
}
