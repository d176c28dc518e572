// Clients that misbehave as fast as the relay at the given URL lets them, each in a room of its own.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { MAX_SIDE_BYTES, type ToRoom, toRoom } from '../../engine/protocol/messages.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { Seat } from './seat.ts';

const [url] = process.argv.slice(2);
const UNSENT_BYTES = 100_000;
const LIFE_MS = 10_000;

async function flood(room: string, message: ToRoom, reads: boolean): Promise<void> {
  const socket = new WebSocket(url).on('error', () => {});
  const seat = new Seat((events) => socket.on('open', events.open).on('message', events.message), room, 0, 1);
  await seat.started;
  if (!reads) socket.pause();
  const frame = pack(toRoom, message);
  setInterval(() => {
    for (let count = 0; count < 1000 && socket.bufferedAmount < UNSENT_BYTES; count++) socket.send(frame);
  }, 5);
}

const echo: ToRoom = { kind: 'side', peer: 0, bytes: new Uint8Array(MAX_SIDE_BYTES) };
await flood('small', { kind: 'profile', name: '', data: null }, true);
await flood('large', echo, true);
await flood('deaf', echo, false);
process.on('disconnect', () => process.exit()).send?.('started');
for (const untilMs = performance.now() + LIFE_MS; performance.now() < untilMs; await sleep(5)) {
  const socket = new WebSocket(url);
  await once(socket, 'open');
  socket.send(crypto.getRandomValues(new Uint8Array(60_000)));
  await once(socket, 'close');
}
process.exit();
