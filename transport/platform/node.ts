import NodeWebSocket from 'ws';
import type { Clock } from '../../engine/time/clock.ts';
import { engineName } from './engine-name.ts';

export const engine = engineName(process);

export const systemClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};

export function openSocket(url: string): WebSocket {
  // A dead link never answers the closing handshake, and would keep the process alive for 30 s.
  return new NodeWebSocket(url, {
    closeTimeout: 2000,
  } as NodeWebSocket.ClientOptions) as unknown as WebSocket;
}
