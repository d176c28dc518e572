// Fails as host-math: /Math\.sin while it loads/
import { defineGame, field } from 'lockstep-rts';
import { SINES } from './tables.ts';

export default defineGame({
  name: 'orbits',
  version: '1',
  commands: { thrust: { angle: field.int(0, 255) } },
  init: () => ({ y: 0 }),
  step(state, { commands }) {
    for (const { angle } of commands) state.y += SINES[angle];
  },
});
