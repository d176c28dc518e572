// The package draws a private key as it loads, and stamps its own log with the time. Neither reaches the state.
import { defineGame, field } from 'lockstep-rts';
import { createBus, fire, on } from 'signals';

export default defineGame({
  name: 'private-key-package',
  version: '1',
  commands: { hit: { damage: field.int(1, 9) } },
  init: () => ({ taken: 0 }),
  step(state, { commands }) {
    const bus = createBus();
    on(bus, (damage) => {
      state.taken += damage;
    });
    for (const { damage } of commands) fire(bus, damage);
  },
});
