// Fails as host-math: /the rules call Math\.hypot/
import { defineGame, field } from 'lockstep-rts';

const { floor, hypot } = Math;

export default defineGame({
  name: 'march',
  version: '1',
  commands: { march: { x: field.int(0, 99), y: field.int(0, 99) } },
  init: () => ({ walked: 0 }),
  step(state, { commands }) {
    for (const { x, y } of commands) state.walked += floor(hypot(x, y)); // !
  },
});
