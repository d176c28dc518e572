// The program of a copy of the game on another engine. It is bundled with the game, and uses nothing of Node.
import { checkedGame, type Game } from '../../sim/game.ts';
import { serveAssignments } from '../../testkit/check/copy.ts';

export function serveOverSocket(url: string, importGame: () => Promise<Game>): void {
  const socket = new WebSocket(url);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () =>
    serveAssignments(
      async () => ({ game: checkedGame(await importGame()) }),
      (bytes) => socket.send(bytes as Uint8Array<ArrayBuffer>),
      (receive) => socket.addEventListener('message', ({ data }) => receive(new Uint8Array(data))),
    );
}
