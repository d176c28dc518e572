// Fails as host-math: /\*\*/
import { defineGame, field } from 'lockstep-rts';
import { DECAY } from './decay.ts';

export default defineGame({
  name: 'half-life',
  version: '1',
  commands: { poison: { dose: field.int(1, 20) } },
  init: () => ({ poison: 0 }),
  step(state, { commands }) {
    state.poison *= DECAY;
    for (const { dose } of commands) state.poison += dose;
  },
});
