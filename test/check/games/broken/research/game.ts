// Fails as module-state: /damage/
import { defineGame, field } from 'lockstep-rts';
import { KINDS } from './kinds.ts';

export default defineGame({
  name: 'research',
  version: '1',
  commands: { shoot: {}, research: { topic: field.int(0, 9) } },
  init: () => ({ damage: 0 }),
  step(state, { commands }) {
    for (const command of commands) {
      if (command.type === 'shoot') state.damage += KINDS.archer.attack;
      else if (command.topic === 7) KINDS.archer.attack = 6;
    }
  },
});
