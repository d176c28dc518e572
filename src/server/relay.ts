import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { systemClock } from '#platform';
import { MAX_FRAME_BYTES } from '../engine/wire.ts';
import { LockstepError, messageOf, wholeNumber } from '../sim/errors.ts';
import type { Referee } from '../transport/local-relay.ts';
import { Switchboard } from '../transport/switchboard.ts';

export interface RelayOptions {
  readonly port?: number;
  readonly host?: string;
  readonly server?: Server;
  readonly referee?: Referee;
}

export interface Relay {
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
}

/** Starts a relay. */
export async function startRelay(options: RelayOptions = {}): Promise<Relay> {
  const { port = 8080, host = '127.0.0.1', referee } = options;
  const server = options.server ?? createServer((_, response) => response.writeHead(404).end());
  if (!options.server) server.listen(wholeNumber('port', port, 0, 65_535), host);
  try {
    if (!server.listening) await once(server, 'listening');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'EADDRINUSE')
      throw new LockstepError('port-in-use', `port ${port} on ${host} is already in use`, { cause });
    throw new LockstepError('cannot-listen', `cannot listen on ${host}:${port}: ${messageOf(cause)}`, {
      cause,
    });
  }
  const switchboard = new Switchboard(systemClock, (hello) => ({ referee: referee?.forRoom(hello) }));
  const sockets = new WebSocketServer({ server, maxPayload: MAX_FRAME_BYTES });
  sockets.on('connection', (socket) => {
    const events = switchboard.accept({ send: (bytes) => socket.send(bytes), close: () => socket.close() });
    socket.on('message', (data: Buffer) => events.message(new Uint8Array(data)));
    socket.on('error', () => socket.terminate());
    socket.on('close', () => events.close('the socket closed'));
  });
  const bound = server.address() as AddressInfo;
  return {
    url: `ws://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    port: bound.port,
    async close() {
      switchboard.close('closed', 'the relay has shut down');
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
      if (!options.server) await new Promise((done) => server.close(done));
    },
  };
}
