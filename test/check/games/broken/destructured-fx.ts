// Fails as overflow: /fx\.mul/
import { defineGame, field, fx } from 'lockstep-rts';

const { from, mul } = fx;

export default defineGame({
  name: 'range',
  version: '1',
  commands: { aim: { x: field.int(0, 400) } },
  init: () => ({ squared: 0 }),
  step(state, { commands }) {
    for (const { x } of commands) state.squared = mul(from(x), from(x)); // !
  },
});
