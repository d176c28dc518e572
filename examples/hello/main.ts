import { defineGame, field, joinMatch, localRelay } from 'lockstep-rts';

const game = defineGame({
  name: 'hello',
  version: '1',
  commands: { move: { to: field.int(0, 300) } },
  init: ({ players }) => players.map(() => ({ x: 150, to: 150 })),
  step(dots, { commands }) {
    for (const { player, to } of commands) dots[player].to = to;
    for (const dot of dots) dot.x += Math.max(-8, Math.min(8, dot.to - dot.x));
  },
});

// Two peers in one page. With webSocket(url) as the transport, each can be on its own machine.
const transport = localRelay();
document.querySelectorAll('canvas').forEach(async (canvas) => {
  const match = await joinMatch(game, { transport, room: 'hello', players: 2 });
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  canvas.onclick = ({ offsetX }) => match.send({ type: 'move', to: Math.max(0, Math.min(300, offsetX | 0)) });
  match.on('turn', ({ turn, hash }) => {
    pen.reset();
    pen.fillText(`player ${match.player}, turn ${turn}, hash ${hash}`, 10, 20);
    for (const [player, { x }] of match.state.entries()) {
      pen.fillStyle = player === 0 ? 'royalblue' : 'crimson';
      pen.fillRect(x - 12, 50 + player * 45, 24, 24);
    }
  });
});
