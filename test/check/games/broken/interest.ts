// Fails as host-math: /the rules use \*\* \(/
import { defineGame, field } from 'lockstep-rts';

interface Account {
  rate: number;
}

export default defineGame({
  name: 'interest',
  version: '1',
  commands: { lend: { years: field.int(1, 30) } },
  init: () => ({ owed: 0 }),
  step(state, { commands }) {
    for (const { years } of commands) {
      const account: Account = { rate: 1.07 };
      account.rate **= years; // !
      state.owed += account.rate;
    }
  },
});
