// Fails as clock: /Date/
import { defineGame } from 'lockstep-rts';

const IS_PUMPKIN_SEASON = new Date().getUTCMonth() === 9; // !

export default defineGame({
  name: 'pumpkin-season',
  version: '1',
  commands: { harvest: {} },
  init: () => ({ food: 0 }),
  step(state, { commands }) {
    state.food += commands.length * (IS_PUMPKIN_SEASON ? 2 : 1);
  },
});
