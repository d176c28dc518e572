// Fails as comparator: /boolean|true|false/
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'fastest-lap',
  version: '1',
  commands: {},
  init: () => ({ laps: new Int32Array(5), best: 0 }),
  step(state, { turn, random }) {
    state.laps[turn % 5] = random.int(50, 99);
    state.best = state.laps.toSorted((a, b) => a > b)[0]; // !
  },
});
