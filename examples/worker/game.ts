import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'squares',
  version: '1',
  commands: { move: { to: field.int(0, 300) } },
  init: ({ players }) => players.map(() => ({ x: 150, to: 150 })),
  step(squares, { commands }) {
    for (const { player, to } of commands) squares[player].to = to;
    for (const square of squares) square.x += Math.max(-8, Math.min(8, square.to - square.x));
  },
});
