// Fails as module-state: /flyers/
import { defineGame, field } from 'lockstep-rts';

const FLIES = /wing|air/g;

export default defineGame({
  name: 'global-pattern',
  version: '1',
  commands: { train: { kind: field.enum(['airship', 'redwing', 'pikeman']) } },
  init: () => ({ flyers: 0 }),
  step(state, { commands }) {
    for (const { kind } of commands) if (FLIES.test(kind)) state.flyers++;
  },
});
