// Fails as random: /value-noise calls Math\.random while it loads.*name that in moduleState/
import { defineGame, field } from 'lockstep-rts';
import { noise } from 'value-noise';

export default defineGame({
  name: 'prospect',
  version: '1',
  commands: { dig: { at: field.int(0, 999) } },
  init: () => ({ ore: 0 }),
  step(state, { commands }) {
    for (const { at } of commands) state.ore += noise(at);
  },
});
