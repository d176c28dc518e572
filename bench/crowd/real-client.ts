import { joinMatch, webSocket } from 'lockstep-rts';
import { WebSocket } from 'ws';
import { type Client, data, game, room } from './game.ts';

/** Every seventh turn is about three commands a second. */
const COMMAND_TURNS = 7;
/** The first byte of `bundle` and of `turns`, which flow whoever is watching. */
const EVERY_TURN = 1;

/** Without `players`, a spectator. */
export async function realClient(url: string, players?: number): Promise<Client> {
  const sockets: WebSocket[] = [];
  const counts = { otherBytes: 0, welcomes: 0, atMs: 0 };
  const note = (bytes: Uint8Array): void => {
    if (bytes[0] !== EVERY_TURN) counts.otherBytes += bytes.length;
  };
  const connect = (address: string): globalThis.WebSocket => {
    const socket = new WebSocket(address).once('message', () => counts.welcomes++);
    const send = socket.send.bind(socket);
    socket.on('message', (bytes: ArrayBuffer) => note(new Uint8Array(bytes)));
    socket.send = (bytes: Uint8Array) => {
      note(bytes);
      send(bytes);
    };
    sockets.push(socket);
    return socket as unknown as globalThis.WebSocket;
  };
  const transport = webSocket(url, { connect });
  const match = await joinMatch(game, { transport, room, players, spectator: !players, data });
  match.on('turn', ({ turn }) => {
    counts.atMs = performance.now();
    if (players && (turn + match.player) % COMMAND_TURNS === 0) match.send({ type: 'add', n: turn % 1024 });
  });
  return {
    cut() {
      for (const socket of sockets.splice(0)) socket.terminate();
    },
    read() {
      const { turn, stats, ending, state } = match;
      const { stallMs, bytesDown } = stats;
      return { turn, stallMs, bytesDown, ...counts, sawDrop: ending !== undefined || state.departures > 0 };
    },
  };
}
