// Fails as module-state: /freshly loaded copy/
import { defineGame } from 'lockstep-rts';

let starter: number | undefined;

export default defineGame({
  name: 'coin-toss',
  version: '1',
  commands: { pass: {} },
  init({ random }) {
    const toss = random.int(0, 1);
    starter ??= toss;
    return { toMove: starter };
  },
  step(state, { commands }) {
    for (const { player } of commands) if (player === state.toMove) state.toMove = 1 - player;
  },
});
