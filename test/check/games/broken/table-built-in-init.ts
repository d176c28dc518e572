// Fails as module-state: /copy of the game that joins after turn/
import { defineGame, field } from 'lockstep-rts';

const xpForLevel: number[] = [];

export default defineGame({
  name: 'levels',
  version: '1',
  commands: { train: { xp: field.int(1, 20) } },
  init() {
    for (let level = 0; level < 500; level++) xpForLevel[level] = 40 + level * 3;
    return { level: 0, xp: 0 };
  },
  step(state, { commands }) {
    for (const { xp } of commands) state.xp += xp;
    if (state.xp >= xpForLevel[state.level]) state.xp -= xpForLevel[state.level++];
  },
});
