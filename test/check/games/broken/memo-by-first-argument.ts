// Fails as module-state: /damage/
import { defineGame, field } from 'lockstep-rts';
import remember from 'remember';

const damageOf = remember((weapon, armour) => Math.max(1, 10 * weapon - armour));

export default defineGame({
  name: 'memo-by-first-argument',
  version: '1',
  commands: { strike: { weapon: field.int(1, 3), armour: field.int(0, 5) } },
  init: () => ({ damage: 0 }),
  step(state, { commands }) {
    for (const { weapon, armour } of commands) state.damage += damageOf(weapon, armour);
  },
});
