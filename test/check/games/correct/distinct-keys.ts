// The comparator never returns 0, and need not, since no two ids are the same.
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'distinct-keys',
  version: '1',
  commands: {},
  init: () => ({ ids: ['u3', 'u1', 'u10', 'u2', 'b7'], first: '' }),
  step(state, { random }) {
    random.shuffle(state.ids);
    state.first = state.ids[0];
    state.ids.sort((a, b) => (a < b ? -1 : 1));
  },
});
