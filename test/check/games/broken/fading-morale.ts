// Fails as host-math: /\*\*/
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'fading-morale',
  version: '1',
  commands: { rally: { squad: field.int(0, 2) } },
  init: () => ({ morale: Float64Array.of(0.3, 0.6, 0.8) }),
  step({ morale }, { commands }) {
    for (const { squad } of commands) morale[squad] **= 0.9; // !
  },
});
