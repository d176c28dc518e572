// Fails as module-state: /freshly loaded copy.*moduleState/
import compass from 'compass';
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'sailing',
  version: '1',
  commands: { tack: {} },
  init: ({ random }) => ({ wind: compass.heading(random.pick([0, 180])) }),
  step(state, { commands }) {
    state.wind = (state.wind + 15 * commands.length) % 360;
  },
});
