// Fails as host-math: /Math\.cos/
import { defineGame, field } from 'lockstep-rts';

// biome-ignore lint/complexity/noStaticOnlyClass: games are written so
class Hex {
  static ROW_HEIGHT = Math.cos(Math.PI / 6); // !
}

export default defineGame({
  name: 'hex-rows',
  version: '1',
  commands: { move: { rows: field.int(-3, 3) } },
  init: () => ({ y: 0 }),
  step(state, { commands }) {
    for (const { rows } of commands) state.y += rows * Hex.ROW_HEIGHT;
  },
});
