// Fails as module-state: /gold/
import { defineGame } from 'lockstep-rts';

const DEFAULTS = { gold: 100, income: 2 };

export const options = { gold: 500 };

export default defineGame({
  name: 'merged-defaults',
  version: '1',
  commands: {},
  options: (given) => ({ ...Object.assign(DEFAULTS, given) }),
  init: ({ options }) => ({ gold: options.gold }),
  step(state, { setup }) {
    state.gold += setup.options.income;
  },
});
