// Fails as random: /short-id/
import { defineGame } from 'lockstep-rts';
import { idOf } from 'short-id';

export default defineGame({
  name: 'id-package',
  version: '1',
  commands: { train: {} },
  init: () => ({ trained: 0, newest: '' }),
  step(state, { commands }) {
    for (const _ of commands) state.newest = idOf(++state.trained);
  },
});
