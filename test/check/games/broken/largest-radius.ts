// Fails as module-state: /scanned/
import { defineGame, field } from 'lockstep-rts';

// The search has to reach as far as the largest tower does.
let reach = 1;

export default defineGame({
  name: 'largest-radius',
  version: '1',
  commands: { build: { radius: field.int(1, 4) } },
  init: () => ({ towers: 0, scanned: 0 }),
  step(state, { commands }) {
    for (const { radius } of commands) {
      reach = Math.max(reach, radius);
      state.towers++;
    }
    state.scanned += reach;
  },
});
